summary: A Job's completions do not fit its parallelism.
meaning: |
  Kubernetes refuses an Indexed Job that has `parallelism` and no `completions`. A JobSet's Jobs
  are Indexed by default, so the JobSet is accepted and then never gets a Job. With more
  completions than hosts, the later pods have no place in the slice.
base: jobset
wrong:
  set: {completions: null}
