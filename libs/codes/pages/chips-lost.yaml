summary: A node under a running slice no longer offers its chips.
meaning: |
  The device plugin takes unhealthy chips out of what the node offers, and the pod on it stays
  `Running`. The other hosts then hang. Look at the node's events, and have it repaired.
command: doctor
base: [running-slice, node-pool]
wrong:
  set:
    Node/n1.allocatable: {google.com/tpu: 0}
