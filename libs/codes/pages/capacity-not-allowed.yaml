summary: The workload may get a kind of capacity that its namespace's rule does not allow.
meaning: |
  The settings of tpu-limits can keep a namespace to spot, on-demand, reserved or flex-start nodes.
  A template that selects none of them counts as on-demand. Add the selector of an allowed kind, and
  remove the others. No annotation waives this.
base: raycluster
settings:
  tpu-limits: {rules: [{capacity: [spot]}]}
wrong: {}
right:
  set: {nodeSelector: {cloud.google.com/gke-spot: "true"}}
