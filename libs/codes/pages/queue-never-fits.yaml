summary: Kueue could not admit the workload even if its queue were empty.
meaning: |
  It asks for more than the ClusterQueue's whole quota, or for a resource that has none, which is
  often `cpu`. Or no flavor suits its selectors and tolerations. Waiting does not help: change the
  queue or the request.
command: doctor
base: [jobset, queue-entry]
wrong:
  set:
    message: resource cpu unavailable in ClusterQueue
