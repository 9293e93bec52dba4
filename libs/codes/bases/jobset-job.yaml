apiVersion: batch/v1
kind: Job
metadata:
  name: train-workers-0
  labels:
    jobset.sigs.k8s.io/jobset-name: train
    jobset.sigs.k8s.io/job-key: bfcf5ebea76efcf5a9add9af4c26c7d637c630a1
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      restartPolicy: Never
      nodeSelector:
        cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
        cloud.google.com/gke-tpu-topology: 4x4
      containers:
        - {name: worker, image: "python:3.12", resources: {limits: {google.com/tpu: 4}}}
