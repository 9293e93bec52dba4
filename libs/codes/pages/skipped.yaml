summary: A policy's rules match the object, but the policy did not check it.
meaning: |
  This is a note and no fault. It says why the policy left the object alone, so that "admitted" is
  not taken for "checked". The policy is then absent from `checkedBy` in `-o json`. If you expected
  a check, the note names what the object lacks.
command: run --policy job-key
base:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: train-workers-0}
  spec:
    template:
      spec:
        restartPolicy: Never
        nodeSelector:
          cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
          cloud.google.com/gke-tpu-topology: 2x2
        containers:
          - {name: worker, image: "python:3.12", resources: {limits: {google.com/tpu: 4}}}
wrong: {}
right:
  set:
    metadata.labels:
      jobset.sigs.k8s.io/jobset-name: train
      jobset.sigs.k8s.io/job-key: bfcf5ebea76efcf5a9add9af4c26c7d637c630a1
