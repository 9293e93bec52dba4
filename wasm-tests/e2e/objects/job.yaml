# The Job that JobSet's controller would make of jobset.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: train-workers-0
  labels: &marks
    jobset.sigs.k8s.io/jobset-name: train
    jobset.sigs.k8s.io/job-key: 9951e6d9c106afd48377dc24fc7bc7027777382f
  annotations: *marks
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata: {labels: *marks, annotations: *marks}
    spec:
      restartPolicy: Never
      subdomain: train
      # No kubelet of a mock node will confirm that it has stopped.
      terminationGracePeriodSeconds: 0
      nodeSelector:
        cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
        cloud.google.com/gke-tpu-topology: 2x4
      containers:
        - {name: train, image: localhost/none, resources: {limits: {google.com/tpu: 4}}}
