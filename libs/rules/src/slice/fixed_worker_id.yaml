summary: One fixed TPU_WORKER_ID is given to several hosts.
meaning: |
  Every pod is made from the same template, so all of them would be that worker, and the slice
  would wait for the others for ever. Remove the variable, and each pod gets its own.
base: leaderworkerset
wrong:
  set: {containers.0: {env: [{name: TPU_WORKER_ID, value: "1"}]}}
