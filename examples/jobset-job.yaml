# The first Job of the JobSet "train", as JobSet creates it. With `--policy job-key`, it gets
# the node selector job-key.
apiVersion: batch/v1
kind: Job
metadata:
  name: train-workers-0
  labels:
    jobset.sigs.k8s.io/jobset-name: train
    jobset.sigs.k8s.io/replicatedjob-name: workers
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/job-key: bfcf5ebea76efcf5a9add9af4c26c7d637c630a1
spec:
  parallelism: 4
  completions: 4
  completionMode: Indexed
  template:
    spec:
      restartPolicy: Never
      nodeSelector:
        cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
        cloud.google.com/gke-tpu-topology: 4x4
        cloud.google.com/gke-spot: "true"
      containers:
        - name: trainer
          image: python:3.12
          command: [python, train.py]
          resources:
            limits:
              google.com/tpu: 4
