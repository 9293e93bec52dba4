summary: The workload's queue does not exist, or is stopped.
meaning: |
  Kueue keeps a workload suspended until its LocalQueue and that queue's ClusterQueue exist and are
  active. Create or resume the queue, or name another in the label `kueue.x-k8s.io/queue-name`. The
  code is also given where Kueue has made no Workload for a job that names a queue.
command: doctor
base: [jobset, queue-entry]
wrong:
  set:
    message: LocalQueue team doesn't exist
