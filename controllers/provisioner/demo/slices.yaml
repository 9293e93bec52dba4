# Two replicas, each on a Slice of one partition. A scheduler of yours writes the selection.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
  labels:
    tpu-provisioner.cloud.google.com/slice-autoprovisioning: sync
  annotations:
    tpu-provisioner.cloud.google.com/slice-selection: '{"workers": [["cube-0001"], ["cube-0002"]]}'
spec:
  replicatedJobs:
    - name: workers
      replicas: 2
      template:
        metadata:
          labels:
            tpu-provisioner.cloud.google.com/inject-slice-selector: "true"
        spec:
          parallelism: 16
          completions: 16
          backoffLimit: 0
          template:
            metadata:
              annotations:
                cloud.google.com/gke-tpu-topology: 4x4x4
                cloud.google.com/gke-tpu-slice-topology: 4x4x4
            spec:
              restartPolicy: Never
              nodeSelector:
                cloud.google.com/gke-tpu-accelerator: tpu7x
              containers:
                - name: worker
                  image: python:3.12
                  resources:
                    limits:
                      google.com/tpu: 4
