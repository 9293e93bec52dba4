# A LeaderWorkerSet that serves a model twice, each time from a slice of four hosts.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: serve
  annotations:
    # Each slice gets a node pool to itself.
    leaderworkerset.sigs.k8s.io/exclusive-topology: cloud.google.com/gke-nodepool
spec:
  replicas: 2
  leaderWorkerTemplate:
    # It counts the leader, which is made from the same template.
    size: 4
    workerTemplate:
      spec:
        nodeSelector:
          cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
          cloud.google.com/gke-tpu-topology: 4x4
        containers:
          - name: worker
            image: python:3.12
            command: [sh, -c]
            args:
              - pip install 'jax[tpu]' && python -c 'import jax; print(jax.devices())' && sleep infinity
            resources:
              limits:
                google.com/tpu: 4
