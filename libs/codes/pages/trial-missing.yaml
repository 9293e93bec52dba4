summary: The pod's Trial or its Suggestion does not exist.
meaning: |
  The collector's arguments come from both, so the pod is denied. Usually the Experiment was
  deleted, and its Job is left over: delete the Job. With `slicegate run`, pass both objects along
  with the pod, or use `--live`.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
wrong:
  set: {Suggestion/tune: null}
