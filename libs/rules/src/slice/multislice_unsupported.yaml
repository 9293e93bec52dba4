summary: GKE supports no multislice over these slices.
meaning: |
  All slices of a multislice job must have one shape and several hosts, and be newer than TPU v3.
  If the slices do not work together, this does not concern them.

  Slices of one host get no hostname, so the address of their coordinator does not resolve. They
  pass if you set MEGASCALE_COORDINATOR_ADDRESS to a headless Service that selects only slice 0.
base: jobset
set: {replicas: 2, containers.0: {env: [{name: MEGASCALE_NUM_SLICES, value: "2"}]}}
wrong:
  set: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v3-slice}}
