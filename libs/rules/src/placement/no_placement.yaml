summary: Nothing keeps each of several slices on one node pool.
meaning: |
  The scheduler places pods one at a time. Two slices can each get a part of one pool, and then
  both hang. Exclusive placement, Kueue's topology-aware scheduling or the job-key policy prevents
  that. With job-key, give workload-topology the setting `jobKey: true`. With
  `podset-unconstrained-topology`, Kueue can spread even one slice over two pools.

  Kueue may not tell the slices of one Ray worker group apart. Without its topology annotation,
  tpu-pod keeps each together.
base: jobset
set: {replicas: 2}
wrong:
  set: {annotations: null}
