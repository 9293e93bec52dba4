apiVersion: v1
kind: Pod
metadata:
  generateName: train-tpu-worker-
  labels:
    ray.io/cluster: train
    ray.io/group: tpu
    ray.io/is-ray-node: "yes"
spec:
  nodeSelector:
    cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
    cloud.google.com/gke-tpu-topology: 4x4
  containers:
    - name: worker
      image: rayproject/ray:2.53.0
      resources:
        limits:
          google.com/tpu: 4
