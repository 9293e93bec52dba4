summary: The pods' own anti-affinity keeps them off their nodes.
meaning: |
  They stay `Pending`. All hosts of a slice are in one zone and one pool, so a required anti-affinity
  on such a label lets only one pod start. A pod that takes all chips of a node is alone there anyway.
command: doctor
base: pending-slice
wrong:
  set:
    Pod.status:
      conditions:
        - {type: PodScheduled, status: "False", message: "2 node(s) didn't match pod anti-affinity rules."}
