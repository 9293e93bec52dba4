summary: The training container's output moves to the sidecar.
meaning: |
  This is a note. The `StdOut` collector sends the program's output to a file, and the sidecar
  prints it. So `kubectl logs` of the training container is empty; add `-c
  metrics-logger-and-collector`. The collectors `File` and `Push` leave the output where it is.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
wrong: {}
right:
  set:
    Trial.metricsCollector: {collector: {kind: File}, source: {fileSystemPath: {path: /out/metrics.log}}}
