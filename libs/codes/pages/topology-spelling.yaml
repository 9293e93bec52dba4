summary: A topology is not spelled as GKE spells it.
meaning: |
  Kubernetes compares a selector with a node's label as text. GKE writes whole numbers joined by a
  small x, so 4X4 or 4 x 4 matches no node, and the pods stay Pending.

  `slicegate fix` writes the right spelling.
base: raycluster
wrong:
  set:
    nodeSelector: {cloud.google.com/gke-tpu-topology: 4X4}
