apiVersion: v1
kind: Pod
metadata:
  name: w0
  labels: {ray.io/cluster: train, ray.io/group: tpu, replicaIndex: tpu-0}
spec:
  nodeName: n0
  subdomain: train-headless
  nodeSelector: {cloud.google.com/gke-tpu-topology: 2x4}
  containers:
    - name: worker
      resources: {limits: {google.com/tpu: 4}}
      env:
        - {name: TPU_WORKER_ID, value: "0"}
        - {name: TPU_WORKER_HOSTNAMES, value: "tpu-0-0.train-headless,tpu-0-1.train-headless"}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: w1
  labels: {ray.io/cluster: train, ray.io/group: tpu, replicaIndex: tpu-0}
spec:
  nodeName: n1
  subdomain: train-headless
  nodeSelector: {cloud.google.com/gke-tpu-topology: 2x4}
  containers:
    - name: worker
      resources: {limits: {google.com/tpu: 4}}
      env:
        - {name: TPU_WORKER_ID, value: "1"}
        - {name: TPU_WORKER_HOSTNAMES, value: "tpu-0-0.train-headless,tpu-0-1.train-headless"}
status: {phase: Running}
