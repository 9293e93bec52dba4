summary: One fixed TPU_NAME is given to several slices.
meaning: |
  Ray tells slices apart by this name, and would take them all for one. Remove the variable, and
  each slice gets its own.
base: raycluster
set: {workerGroupSpecs.0: {replicas: 2, maxReplicas: 2}}
wrong:
  set: {workerGroupSpecs.containers.0: {env: [{name: TPU_NAME, value: mine}]}}
