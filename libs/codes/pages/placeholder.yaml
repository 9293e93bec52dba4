summary: A value looks like a placeholder that was never filled in.
meaning: |
  Values such as ${NAME}, $NAME, <TOPOLOGY> and {{ name }} come from a template or a manual.
  Kubernetes does not replace them.

  Write the real value, or check the output of your template tool in place of its input:
  `envsubst < job.yaml | slicegate run -`.
base: raycluster
wrong:
  set:
    nodeSelector: {cloud.google.com/gke-tpu-topology: <TOPOLOGY>}
