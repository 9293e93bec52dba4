summary: tpu-limits cannot count the workload's chips.
meaning: |
  For an object, this is a warning: a count is unreadable or a runtime is missing, and the Jobs and
  pods are checked when they are made. For a request to scale up, it is a denial: the request holds
  only a number, and the policy could not get the workload. Give its role `get` on that kind.
base: raycluster
command: run --policy tpu-limits
settings:
  tpu-limits: {rules: [{maxChips: 32}]}
wrong:
  set: {numOfHosts: four}
