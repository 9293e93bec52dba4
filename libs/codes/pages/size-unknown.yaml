summary: tpu-limits cannot count the workload's chips.
meaning: |
  For an object, this is a warning: a count is unreadable or a runtime is missing, and the Jobs and
  pods are checked when they are made. A request to scale up holds only a number. It gets the
  warning if the workload cannot be read now, and is denied if the policy may not get it: give its
  role `get` on that kind.
base: raycluster
command: run --policy tpu-limits
settings:
  tpu-limits: {rules: [{maxChips: 32}]}
wrong:
  set: {numOfHosts: four}
