summary: The chips of one pod cannot fill the slice.
meaning: |
  A pod takes all chips of one host, which is 4 on most machines. Its google.com/tpu, summed over
  its containers, must be a whole number that divides the chips of the topology.

  `slicegate shapes` lists the chips per pod of each topology.
base: raycluster
wrong:
  set:
    limits: {google.com/tpu: 3}
