summary: No node label is known that keeps a part of a node pool together.
meaning: |
  The hosts of a sub-slice must be neighbours. tpu-pod lists the nodes that match the pod, and looks
  for a topology label that groups exactly as many nodes as the slice has hosts.

  It finds none if the pool does not exist yet, if it may not list nodes, or if the pool has no
  part of that size. The pods then only stay in one node pool, and the slice may hang. Mend the
  cause and delete the pods, or name the label in a required pod affinity of your own.

  Without a cluster, `run` and `plan` know no nodes. Add --live or the nodes as --context, or pass
  --ignore sub-slice-placement.
base: ray-worker
set:
  metadata: {annotations: {cloud.google.com/gke-tpu-slice-topology: 2x4}}
wrong: {}
right:
  set:
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: cloud.google.com/gce-topology-subblock
              labelSelector: {matchLabels: {ray.io/cluster: train}}
              matchLabelKeys: [replicaIndex]
