summary: The pool has a taint that the pods do not tolerate.
meaning: |
  Add a toleration if the pool is meant for this workload. GKE's taints for maintenance and for the
  end of a node should go by themselves, but sometimes stay.
command: doctor
base: [pending-slice, node-pool]
wrong:
  set:
    Node/n1:
      spec: {taints: [{key: cloud.google.com/impending-node-termination, effect: NoSchedule}]}
