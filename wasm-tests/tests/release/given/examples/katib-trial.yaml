# One Katib trial, as Katib creates it. The pod at the end gets a metrics collector.
apiVersion: v1
kind: ConfigMap
metadata:
  name: katib-config
  namespace: kubeflow
data:
  katib-config.yaml: |
    runtime:
      metricsCollectors:
        - kind: StdOut
          image: ghcr.io/kubeflow/katib/file-metrics-collector:latest
---
apiVersion: kubeflow.org/v1beta1
kind: Suggestion
metadata:
  name: tune
spec:
  algorithm:
    algorithmName: tpe
---
apiVersion: kubeflow.org/v1beta1
kind: Trial
metadata:
  name: tune-a1
  labels:
    katib.kubeflow.org/experiment: tune
spec:
  primaryContainerName: fit
  objective:
    type: minimize
    objectiveMetricName: loss
  metricsCollector:
    collector:
      kind: StdOut
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tune-a1
  ownerReferences:
    - {apiVersion: kubeflow.org/v1beta1, kind: Trial, name: tune-a1, uid: trial}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: fit
          image: python:3.12
          command: [python, fit.py, --tag=a b]
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-a1-x7k2p
  ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: tune-a1, uid: job}
spec:
  restartPolicy: Never
  containers:
    - name: fit
      image: python:3.12
      command: [python, fit.py, --tag=a b]
