summary: GKE's Slice object for a dynamic slice is not usable.
meaning: |
  A dynamic slice runs only once its Slice object has wired the partitions together. The finding
  gives the reason of its `Ready` condition. `SliceCreationFailed` means that nodes are absent, too
  few or in another Slice. If the provisioner has not made the object, the finding says why: the
  selection is missing or wrong, or another Slice has one of its partitions.
command: doctor
base:
  - pending-slice
  - apiVersion: accelerator.gke.io/v1beta1
    kind: Slice
    metadata: {name: s}
    status: {conditions: [{type: Ready, status: "True", reason: ACTIVE}]}
set:
  Pod.nodeSelector: {cloud.google.com/gke-tpu-slice: s}
wrong:
  set:
    conditions.0: {status: "False", reason: SliceCreationFailed}
