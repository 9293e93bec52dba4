summary: An update changes the shape of a Ray worker group that has slices.
meaning: |
  KubeRay does not replace running pods when their template changes. It only counts them, so the
  group ends with slices of the old shape, or with a new slice that lacks hosts and hangs.

  Delete the group's pods after the update, and KubeRay makes whole slices of the new shape. To
  keep the work that runs, add a group with the new shape and scale the old one down.
base: raycluster
set:
  numOfHosts: 8
  nodeSelector: {cloud.google.com/gke-tpu-topology: 4x8}
wrong:
  old:
    numOfHosts: 4
    nodeSelector: {cloud.google.com/gke-tpu-topology: 4x4}
right:
  old:
    replicas: 0
    numOfHosts: 4
    nodeSelector: {cloud.google.com/gke-tpu-topology: 4x4}
