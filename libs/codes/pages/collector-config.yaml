summary: The collector's image or options cannot be found.
meaning: |
  They come from `runtime.metricsCollectors` in the ConfigMap `katib-config`, or from the setting
  `collectors`. The pod is denied if the ConfigMap is missing or unreadable, or has no usable entry
  for the Trial's kind of collector. Add the entry, or set `katibNamespace`.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
wrong:
  set: {Trial.collector: {kind: PrometheusMetric}}
