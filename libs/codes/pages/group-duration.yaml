summary: One of the group's durations is negative or 0.
meaning: |
  A negative number of seconds is denied. As in Kuscia, 0 means unset, so it is replaced by the
  default, with a warning. Write at least 1, or leave the field out.
command: run --policy task-group
base: task-group
wrong:
  set: {spec: {lifecycleSeconds: -1}}
