summary: The workload may get an accelerator that its namespace's rule does not allow.
meaning: |
  The settings of tpu-limits list the accelerators of each namespace, and the message names the rule.
  A template has to demand one of them, by selector or by required node affinity. Change the
  accelerator and the topology, or ask whoever keeps the rules. No annotation waives this.
base: raycluster
settings:
  tpu-limits: {rules: [{accelerators: [tpu-v6e-slice]}]}
wrong:
  set: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice}}
