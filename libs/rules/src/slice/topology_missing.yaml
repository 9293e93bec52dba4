summary: A pod asks for TPUs and names no topology.
meaning: |
  Without a topology, nothing says how many hosts the slice has, so its workers cannot be told
  their peers. Add the node selector cloud.google.com/gke-tpu-topology.

  A required node affinity with one value does as well. So does the pod annotation
  cloud.google.com/gke-tpu-slice-topology of a dynamic slice, or a host count in the pod annotation
  slicegate.io/hosts. Where a compute class or Kueue may still supply the selector, this is a warning.
base: raycluster
wrong:
  set:
    nodeSelector: {cloud.google.com/gke-tpu-topology: null}
