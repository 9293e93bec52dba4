summary: GKE supports no multislice over these slices.
meaning: |
  All slices of a multislice job must have one shape and several hosts, and be newer than TPU v3.
  If the Jobs do not work together, this does not concern them.
base: jobset
set: {replicas: 2}
wrong:
  set: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v3-slice}}
