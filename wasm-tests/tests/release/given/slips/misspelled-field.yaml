apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  backofLimit: 0
  template:
    spec:
      restartPolicy: Never
      nodeSelector:
        cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
        cloud.google.com/gke-tpu-topology: 2x2
      containers:
        - name: main
          image: registry.example/train:1
          resources: {limits: {google.com/tpu: 4}}
