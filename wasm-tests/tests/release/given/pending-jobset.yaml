# A JobSet, and the two pods that its controllers and the job-key policy would make of it.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: demo
spec:
  replicatedJobs:
    - {name: workers, replicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: demo-workers-0-0
  labels:
    jobset.sigs.k8s.io/jobset-name: demo
    jobset.sigs.k8s.io/job-key: b051adae27ac04ebc7cb3c929c1f8ff6cb678a20
  annotations:
    jobset.sigs.k8s.io/jobset-name: demo
    batch.kubernetes.io/job-completion-index: "0"
  ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: demo-workers-0, uid: demo, controller: true}
spec:
  # No kubelet will confirm that it has stopped.
  terminationGracePeriodSeconds: 0
  nodeSelector:
    cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
    cloud.google.com/gke-tpu-topology: 2x4
    job-key: b051adae27ac04ebc7cb3c929c1f8ff6cb678a20
  containers:
    - name: train
      image: train
      resources:
        limits: {google.com/tpu: 4}
---
apiVersion: v1
kind: Pod
metadata:
  name: demo-workers-0-1
  labels:
    jobset.sigs.k8s.io/jobset-name: demo
    jobset.sigs.k8s.io/job-key: b051adae27ac04ebc7cb3c929c1f8ff6cb678a20
  annotations:
    jobset.sigs.k8s.io/jobset-name: demo
    batch.kubernetes.io/job-completion-index: "1"
  ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: demo-workers-0, uid: demo, controller: true}
spec:
  # No kubelet will confirm that it has stopped.
  terminationGracePeriodSeconds: 0
  nodeSelector:
    cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
    cloud.google.com/gke-tpu-topology: 2x4
    job-key: b051adae27ac04ebc7cb3c929c1f8ff6cb678a20
  containers:
    - name: train
      image: train
      resources:
        limits: {google.com/tpu: 4}
