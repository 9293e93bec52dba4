summary: An address names a pod that the workload does not make.
meaning: |
  This happens when a JobSet is copied and renamed. Its workers dial the old one's head or coordinator, and
  wait. A pod's name is that of its Job, its index, a dot and the subdomain.
base: jobset
set:
  replicas: 2
  containers.0: {env: [{name: MEGASCALE_COORDINATOR_ADDRESS, value: train-workers-0-0.train}]}
wrong:
  set: {env.0.value: old-workers-0-0.old}
