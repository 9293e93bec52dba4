summary: The accelerator is not known to come in that topology.
meaning: |
  No node pool of that shape can be made, so the pods stay Pending. `slicegate shapes` lists the
  known shapes. The catalog may be behind GKE, so this only warns.
base: jobset
wrong:
  set: {nodeSelector: {cloud.google.com/gke-tpu-topology: 2x8}}
