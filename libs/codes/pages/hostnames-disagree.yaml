summary: The pods of a slice have different lists of peers, or a list of the wrong length.
meaning: |
  Every pod must have the same `TPU_WORKER_HOSTNAMES` and `TPU_PROCESS_ADDRESSES`, with every host
  of the slice in it. Remove a list that the template sets. Otherwise the pods must be made anew.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.env.1.value: localhost
