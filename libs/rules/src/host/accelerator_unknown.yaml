summary: The accelerator is not in the catalog.
meaning: |
  No node has that label, so the pods stay Pending. Most often the value is the name of a TPU VM
  or of a machine type. `slicegate shapes` lists the known values. New hardware is never denied.
base: jobset
wrong:
  set: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v6e-16}}
