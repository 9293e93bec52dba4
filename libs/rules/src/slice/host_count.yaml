summary: The pods of a slice are more or fewer than its hosts.
meaning: |
  One pod fills one host, so a slice needs the topology's chips divided by the chips of one pod:
  4x4 is 16 chips, which is 4 pods of 4 chips. With fewer pods, the workers wait for peers that
  never come. With more, some pods find no node.

  Set the count to the one in the message, or choose the topology that fits your count. For a part
  of a node pool, name the part in the pod annotation cloud.google.com/gke-tpu-slice-topology.

  A Ray head is one pod, so a head with TPUs needs a topology of one host.
base: raycluster
wrong:
  set: {numOfHosts: 2}
