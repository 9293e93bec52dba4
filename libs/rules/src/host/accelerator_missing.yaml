summary: A TPU pod does not say which accelerator it needs.
meaning: |
  GKE refuses a TPU pod that selects no accelerator, and Ray's autoscaler reads the same selector.
  A compute class or a Kueue flavor can supply it.
base: jobset
wrong:
  set: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: null}}
