summary: Exclusive placement sends a slice to where it cannot run.
meaning: |
  Exclusive placement puts all pods of a slice on nodes with one value of a label: that of the node
  on which pod 0, or the leader, lands. So there must be such a pod, it must land on TPUs, and the
  nodes with that value must hold the whole slice.
base: jobset
wrong:
  set: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: kubernetes.io/hostname}}
