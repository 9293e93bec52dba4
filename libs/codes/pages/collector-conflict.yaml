summary: The pod cannot take a metrics collector.
meaning: |
  With the collector added, the pod would be invalid or could not report. It sets `hostPID`, uses a
  name or a mount path that the collector needs, lacks the Trial's primary container, or has an
  unknown `slicegate.io/katib-wrapping`. Change the field that the message names in the Experiment's
  trial template.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
wrong:
  set: {spec: {hostPID: true}}
