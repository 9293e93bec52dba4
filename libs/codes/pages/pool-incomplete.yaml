summary: The node pool has fewer usable nodes than the slice has hosts.
meaning: |
  A slice needs every node of its pool. The finding names those that are not ready, are cordoned or
  offer no `google.com/tpu`. The repair of one node takes down the whole slice.
command: doctor
base: [pending-slice, node-pool]
wrong:
  set:
    Node/n1: {spec: {unschedulable: true}}
