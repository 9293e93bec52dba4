summary: The plan has more than 150,000 pods.
meaning: |
  Kubernetes supports no larger cluster, so `plan` stops there. `run` checks the same workload
  without making its pods.
command: plan
base: jobset
wrong:
  set: {replicas: 40000}
