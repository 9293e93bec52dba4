summary: The plan has other pods than the manifest seems to ask for.
meaning: |
  This is a note of `plan`, and no fault. The workload is suspended or scaled to 0, its replicas
  are clamped to a bound, or it runs somewhere else.
command: plan
base: jobset
wrong:
  set: {replicas: 0}
