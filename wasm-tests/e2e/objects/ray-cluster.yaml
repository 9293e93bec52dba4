apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ray
spec:
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers: [{name: head, image: localhost/none}]
  workerGroupSpecs:
    - groupName: tpu
      replicas: 1000
      minReplicas: 0
      maxReplicas: 1000
      numOfHosts: 4
      rayStartParams: {}
      template:
        spec:
          nodeSelector:
            cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
            cloud.google.com/gke-tpu-topology: 4x4
          containers:
            - {name: worker, image: localhost/none, resources: {limits: {google.com/tpu: 4}}}
