summary: A value is no topology.
meaning: |
  A topology is the shape of a slice in chips: two or three positive numbers joined by x, such as
  4x4 or 2x2x2. A product name such as v6e-16 is none. slicegate also refuses a topology of more
  than 16,384 hosts.

  `slicegate shapes` lists the topologies of each accelerator.
base: raycluster
wrong:
  set:
    nodeSelector: {cloud.google.com/gke-tpu-topology: v6e-16}
