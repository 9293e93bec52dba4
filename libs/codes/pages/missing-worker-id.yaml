summary: No worker of the slice has one of the IDs that its topology calls for.
meaning: |
  The slice has fewer pods than hosts, or two pods have one ID. The workers that run wait for the
  missing one without end.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1: null
