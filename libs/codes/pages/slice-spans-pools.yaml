summary: The pods of a slice are in several node pools.
meaning: |
  The chips of one pool are wired to no others, so the slice hangs. Keep its pods together, by
  exclusive placement or pod affinity on the node pool, and make them anew. A dynamic slice may span
  pools, but not Slice objects.
command: doctor
base: [running-slice, node-pool]
wrong:
  set:
    Node/n1.labels: {cloud.google.com/gke-nodepool: b}
