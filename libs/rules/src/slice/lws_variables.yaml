summary: The template stops or doubles the variables that LeaderWorkerSet adds.
meaning: |
  LeaderWorkerSet adds no TPU variable if the template names the ID or the hostnames, and adds a
  second TPU_NAME or TPU_PROCESS_ADDRESSES beside one of yours. It also expects leader and workers
  to have the same number of TPU containers, and only one where there are subgroups.
base: leaderworkerset
wrong:
  set: {containers.0: {env: [{name: TPU_NAME, value: mine}]}}
