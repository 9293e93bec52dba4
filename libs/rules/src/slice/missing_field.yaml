summary: A field that the workload's controller needs is absent.
meaning: |
  No pod can be made without it.
base: pathwaysjob
wrong:
  set: {topology: null}
