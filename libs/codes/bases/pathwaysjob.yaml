apiVersion: pathways-job.pathways.domain/v1
kind: PathwaysJob
metadata:
  name: train
spec:
  workers:
    - type: ct6e-standard-4t
      topology: 4x4
      numSlices: 1
