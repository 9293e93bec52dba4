summary: At its largest, the workload has more chips than its namespace's rule allows.
meaning: |
  tpu-limits adds up all groups of one workload, in whole slices, and takes a Ray group at its
  `maxReplicas`. The message has the arithmetic and names the rule. Use fewer or smaller slices. No
  annotation waives this.
base: raycluster
settings:
  tpu-limits: {rules: [{maxChips: 32}]}
wrong:
  set: {workerGroupSpecs.0: {maxReplicas: 3}}
right:
  set: {workerGroupSpecs.0: {maxReplicas: 2}}
