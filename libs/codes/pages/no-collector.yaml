summary: The pod is a trial's, and gets no collector.
meaning: |
  This is a note. The pod gets only the Trial's labels and `KATIB_TRIAL_NAME`, because the Trial
  pushes its metrics or the pod is not the primary one. If it should be, compare its labels with the
  Trial's `primaryPodLabels`.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
set: {Trial.spec: {primaryPodLabels: {role: master}}}
wrong: {}
right:
  set: {Pod.metadata: {labels: {role: master}}}
