# Two v6e slices that train as one. MEGASCALE_NUM_SLICES asks for the other MEGASCALE variables.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: pretrain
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
      replicas: 2
      minReplicas: 0
      maxReplicas: 2
      numOfHosts: 4
      template:
        spec:
          nodeSelector:
            cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
            cloud.google.com/gke-tpu-topology: 4x4
          containers:
            - name: ray-worker
              image: rayproject/ray:2.53.0-py312
              env:
                - name: MEGASCALE_NUM_SLICES
                  value: "2"
              resources:
                limits:
                  cpu: "32"
                  memory: 128Gi
                  google.com/tpu: 4
