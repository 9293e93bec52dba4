summary: Kueue may start only a part of a slice.
meaning: |
  A slice runs whole or not at all. `job-min-parallelism` lets Kueue admit fewer pods than it has
  hosts, and a `podset-slice-size` that does not divide the pods leaves some of them gated.
base: job
wrong:
  set: {metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}}}
