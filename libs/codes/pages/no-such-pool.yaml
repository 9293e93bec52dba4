summary: No node is of the kind that the pods ask for.
meaning: |
  The finding names the selector that fails, and lists the shapes that the cluster has. The chips of
  a node count too, since both layouts of 2x4 have the same labels. A pool that is scaled to zero
  has no nodes and cannot be seen, so `plan` only warns.
command: doctor
base: [pending-slice, node-pool]
wrong:
  set:
    Node.labels: {cloud.google.com/gke-tpu-topology: 4x4}
