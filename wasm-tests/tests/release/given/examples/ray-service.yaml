# A model server on two v6e slices of one host each.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: chat
spec:
  serveConfigV2: |
    applications:
      - name: chat
        import_path: chat:app
  rayClusterConfig:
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
        replicas: 2
        minReplicas: 0
        maxReplicas: 4
        numOfHosts: 1
        template:
          spec:
            nodeSelector:
              cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
              cloud.google.com/gke-tpu-topology: 2x4
            containers:
              - name: ray-worker
                image: rayproject/ray:2.53.0-py312
                resources:
                  limits:
                    cpu: "32"
                    memory: 128Gi
                    google.com/tpu: 8
