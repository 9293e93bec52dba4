summary: A container of the slice fails.
meaning: |
  Its pod shows `Error`, `OOMKilled` or `CrashLoopBackOff`.
  The finding gives the reason and the exit code of the first to fail. Its peers wait for it, or
  fail after it. With the logs, it names the worker that failed first and quotes the cause. A new pod
  would do the same, so mend the program or the template.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.status:
      containerStatuses: [{name: worker, state: {waiting: {reason: CrashLoopBackOff}}}]
