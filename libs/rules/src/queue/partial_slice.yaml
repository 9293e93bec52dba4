summary: Kueue may start only a part of a slice.
meaning: |
  A slice runs whole or not at all. `job-min-parallelism` lets Kueue admit fewer pods than it has
  hosts. A `podset-slice-size` that does not divide the pods leaves some of them gated, and one
  below the hosts of a slice lets Kueue split it.
base: job
wrong:
  set: {metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}}}
