summary: The Slices that a workload asks the provisioner for cannot be made.
meaning: |
  The annotation `tpu-provisioner.cloud.google.com/slice-selection` is JSON, with one list of partitions
  for each replica. A Slice takes one partition for each 64 chips, or just one if it is smaller, and a
  partition can be in only one Slice. While the selection has an error, the provisioner makes and
  changes none of the workload's Slices.
base: jobset
set:
  parallelism: 2
  completions: 2
  nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu7x, cloud.google.com/gke-tpu-topology: null}
  replicatedJobs.0:
    template:
      metadata: {labels: {tpu-provisioner.cloud.google.com/inject-slice-selector: "true"}}
      spec: {template: {metadata: {annotations: {cloud.google.com/gke-tpu-topology: 2x2x2}}}}
  metadata:
    labels: {tpu-provisioner.cloud.google.com/slice-autoprovisioning: sync}
    annotations:
      alpha.jobset.sigs.k8s.io/exclusive-topology: null
      tpu-provisioner.cloud.google.com/slice-selection: '{"workers": [["a"]]}'
wrong:
  set:
    annotations: {tpu-provisioner.cloud.google.com/slice-selection: '{"workers": [["a", "b"]]}'}
