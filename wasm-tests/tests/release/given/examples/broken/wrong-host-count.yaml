# Denied: a 4x4 slice has 4 hosts, so 2 workers would wait for their peers for ever.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: train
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
            cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
            cloud.google.com/gke-tpu-topology: 4x4
          containers:
            - name: ray-worker
              image: rayproject/ray:2.53.0-py312
              resources:
                limits:
                  cpu: "32"
                  memory: 128Gi
                  google.com/tpu: 4
