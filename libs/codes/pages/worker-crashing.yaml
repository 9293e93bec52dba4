summary: A container of the slice fails, or cannot start.
meaning: |
  The finding gives the reason and the exit code of the first to fail. Its peers wait for it, or
  fail after it. A new pod would do the same, so read its log and mend the template.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.status:
      containerStatuses: [{name: worker, state: {waiting: {reason: CrashLoopBackOff}}}]
