summary: A party has no pods, or a minimum that its pods cannot meet.
meaning: |
  A party is reserved when `minReservedPods` of its pods are. A party in this cluster must list
  pods; if its minimum is above their number, all are used, with a warning. A partner in
  `outOfControlledParties` must state a minimum of at least 1.
command: run --policy task-group
base: task-group
wrong:
  set: {parties.1: {pods: []}}
