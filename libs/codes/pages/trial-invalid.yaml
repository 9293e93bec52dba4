summary: A field of the Trial is one that the collector cannot work with.
meaning: |
  The message names the field, which comes from the Experiment. A missing objective or a metrics
  path that is not absolute denies the pod. A semicolon in a metric's name is a warning, as the
  collector splits names there. Change the Experiment.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
set:
  Trial.metricsCollector: {collector: {kind: File}, source: {fileSystemPath: {path: /out/metrics.log}}}
wrong:
  set: {Trial.fileSystemPath: {path: metrics.log}}
