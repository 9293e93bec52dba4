summary: One worker ended long before its peers.
meaning: |
  Its pod is `Completed`, and the others hang in their next collective step, with every one `Running`.
  It may have run out of data, or a script may have hidden its exit code. Peers may go on for 30
  minutes. Where most workers have ended, the rest may for 3 hours, as to save a checkpoint. If
  yours rightly go on for longer, waive this code with the annotation `slicegate.io/ignore`.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w0.status:
      containerStatuses: [{name: worker, state: {terminated: {exitCode: 0, finishedAt: "2026-01-01T08:00:00Z"}}}]
