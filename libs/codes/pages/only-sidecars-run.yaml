summary: The work has ended, and sidecars keep its pods on the chips.
meaning: |
  The containers with TPUs ended over 30 minutes ago. The pods are `Running` and `NotReady`, so the Job never
  completes. A sidecar ends with its pod only if it is in `initContainers`, with `restartPolicy: Always`.
command: doctor
base: running-slice
wrong:
  set:
    Pod.status:
      containerStatuses:
        - {name: worker, state: {terminated: {exitCode: 0, finishedAt: "2026-01-01T08:00:00Z"}}}
        - {name: proxy, state: {running: {}}}
