summary: One worker started again, long after its peers.
meaning: |
  The workers of a slice meet once, at their start. One that comes back more than ten minutes later
  finds nobody waiting, unless the program starts over by itself. If the work has made no progress
  since, restart the whole slice.
command: doctor
base: running-slice
set:
  Pod.status:
    containerStatuses: [{name: worker, state: {running: {startedAt: "2026-01-01T08:00:00Z"}}}]
wrong:
  set:
    Pod/w1.containerStatuses.0:
      restartCount: 1
      state: {running: {startedAt: "2026-01-01T15:00:00Z"}}
