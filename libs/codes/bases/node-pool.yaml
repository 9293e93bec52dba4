apiVersion: v1
kind: Node
metadata:
  name: n0
  labels:
    cloud.google.com/gke-nodepool: a
    cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
    cloud.google.com/gke-tpu-topology: 2x4
status:
  allocatable: {google.com/tpu: 4, cpu: 180}
---
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels:
    cloud.google.com/gke-nodepool: a
    cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
    cloud.google.com/gke-tpu-topology: 2x4
status:
  allocatable: {google.com/tpu: 4, cpu: 180}
