summary: A pod's chips are not those of one host.
meaning: |
  One pod must take all chips of one host. GKE or the kubelet refuses a pod that asks for more or
  for fewer.
base: jobset
wrong:
  set: {limits: {google.com/tpu: 8}, parallelism: 2, completions: 2}
