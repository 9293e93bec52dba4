summary: A real field stands at the wrong level.
meaning: |
  Nothing reads it there, so it counts as absent. Most often it is indented too far or too little,
  or a `template:` or `spec:` is missing above it. The finding names the nearest place that has such
  a field.
base: jobset
wrong:
  set: {replicas: null, spec: {replicas: 1}}
