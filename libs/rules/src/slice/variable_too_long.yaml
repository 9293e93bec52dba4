summary: The list of a slice's hosts does not fit in one environment variable.
meaning: |
  Linux starts no container with a variable of more than 128 KiB. Each entry in a Ray worker's list
  of peers repeats the names of its group and its cluster, so a slice of thousands of hosts needs
  short names.

  PyTorch's list has an entry for each device, and passes the limit first. tpu-pod then leaves
  TORCH_TPU_SLICEBUILDER_ADDRESSES out and only warns, since JAX does not read it.
base: raycluster
set:
  numOfHosts: 2304
  nodeSelector:
    cloud.google.com/gke-tpu-accelerator: tpu7x
    cloud.google.com/gke-tpu-topology: 16x24x24
wrong:
  set: {groupName: workers-of-the-nightly-pretraining-run}
