summary: A pod of a multislice job may restart alone.
meaning: |
  The other workers do not take back a peer that has restarted, so they hang. With
  `backoffLimit: 0` the Job fails at once, and the JobSet's `failurePolicy` restarts all slices
  together.
base: jobset
set: {replicas: 2}
wrong:
  set: {backoffLimit: 6}
