# One tpu7x slice of 2 hosts. Each pod splits its 4 chips between two containers,
# and each container is a worker with its own ID and port.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: split
spec:
  rayVersion: "2.53.0"
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.53.0-py312
            resources:
              limits:
                cpu: "4"
                memory: 16Gi
  workerGroupSpecs:
    - groupName: tpu
      replicas: 1
      minReplicas: 0
      maxReplicas: 1
      numOfHosts: 2
      template:
        spec:
          nodeSelector:
            cloud.google.com/gke-tpu-accelerator: tpu7x
            cloud.google.com/gke-tpu-topology: 2x2x2
          containers:
            - name: ray-worker
              image: rayproject/ray:2.53.0-py312
              resources:
                limits:
                  cpu: "32"
                  memory: 128Gi
                  google.com/tpu: 2
            - name: second-worker
              image: rayproject/ray:2.53.0-py312
              command: [python, worker.py]
              resources:
                limits:
                  cpu: "32"
                  memory: 128Gi
                  google.com/tpu: 2
