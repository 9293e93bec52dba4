summary: A multislice group of single hosts has a coordinator whose name does not resolve.
meaning: |
  tpu-pod sets MEGASCALE_COORDINATOR_ADDRESS to the first host of slice 0. Only the pods of slices
  with several hosts have such a name, and KubeRay makes the headless Service only for them.

  Make a headless Service that selects the labels ray.io/cluster and replicaIndex: <group>-0, and
  set the variable to its name. If your program sets the address itself, ignore this.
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
