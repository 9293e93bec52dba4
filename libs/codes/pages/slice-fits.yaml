summary: The cluster has room for the group's slices now.
meaning: |
  `plan` adds this note when its context has nodes, and names the pools that can take a slice.
  Nothing is reserved, and quotas and queues are not counted. Without nodes in the context, `plan`
  says nothing about room.
command: plan
base: raycluster
set:
  numOfHosts: 2
  nodeSelector: {cloud.google.com/gke-tpu-topology: 2x4}
wrong:
  context: node-pool
