summary: Kueue is asked to put several slices in one node pool.
meaning: |
  `podset-required-topology` holds for all replicas of a template together, so Kueue never admits the
  workload. `podset-slice-required-topology` with `podset-slice-size` holds for each slice.
base: jobset
set:
  template.template:
    metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: cloud.google.com/gke-nodepool}}
wrong:
  set: {replicas: 2}
