summary: Kueue could not admit the workload even if its queue were empty.
meaning: |
  It asks for more than the ClusterQueue's whole quota, or for a resource that has none, which is
  often `cpu`. Or no flavor suits its selectors and tolerations. Waiting does not help: change the
  queue or the request. `run` sees this where the queue's objects are among its files or in its
  cluster, and `doctor` also in what Kueue says.
base: [queue, jobset]
set:
  JobSet.metadata: {labels: {kueue.x-k8s.io/queue-name: team}}
wrong:
  set: {ClusterQueue.resources.0: {nominalQuota: 8}}
