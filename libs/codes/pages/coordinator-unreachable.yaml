summary: This is now `multislice-unsupported`, and still waives it.
successor: multislice-unsupported
meaning: |
  It stood for a multislice job over Ray slices of one host. Every kind has that fault, so it has
  one code.
base: raycluster
set:
  numOfHosts: 1
  replicas: 2
  nodeSelector: {cloud.google.com/gke-tpu-topology: 2x2}
  workerGroupSpecs.containers.0: {env: [{name: MEGASCALE_NUM_SLICES, value: "2"}]}
wrong: {}
right:
  set:
    env.+: {name: MEGASCALE_COORDINATOR_ADDRESS, value: train-coordinator}
