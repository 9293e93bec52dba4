summary: No TPU webhook has written to a Ray pod.
meaning: |
  The pod lacks `TPU_WORKER_ID` or `TPU_NAME`, so it is in no slice and its peers wait for it. The
  webhook was down, in monitor mode or not registered for it when it was created. Mend that first,
  or a new pod will be the same. Then delete the pod.
command: doctor
base: running-slice
wrong:
  set:
    Pod.labels: {replicaIndex: null}
    Pod.env: null
