# A job with a cluster of its own: one v5p slice of 2 hosts.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: finetune
spec:
  entrypoint: python finetune.py
  shutdownAfterJobFinishes: true
  rayClusterSpec:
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
              cloud.google.com/gke-tpu-accelerator: tpu-v5p-slice
              cloud.google.com/gke-tpu-topology: 2x2x2
            containers:
              - name: ray-worker
                image: rayproject/ray:2.53.0-py312
                resources:
                  limits:
                    cpu: "32"
                    memory: 128Gi
                    google.com/tpu: 4
