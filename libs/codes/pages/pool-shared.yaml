summary: Several slices each hold a part of a pool that each needs whole.
meaning: |
  None of them can ever run. The pool goes to the one with the higher priority, then to the one that
  holds more of it, then to the older. The command deletes the pods of the others. For a JobSet or a
  LeaderWorkerSet, exclusive placement by node pool keeps it from happening again.
command: doctor
base: [running-slice, node-pool]
wrong:
  set:
    Pod/w1.labels: {replicaIndex: tpu-1}
