apiVersion: v1
kind: ConfigMap
metadata: {name: katib-config, namespace: kubeflow}
data:
  katib-config.yaml: |
    runtime:
      metricsCollectors:
        - {kind: StdOut, image: file-metrics-collector}
        - {kind: File, image: file-metrics-collector}
---
apiVersion: kubeflow.org/v1beta1
kind: Suggestion
metadata: {name: tune}
spec: {algorithm: {algorithmName: tpe}}
---
apiVersion: kubeflow.org/v1beta1
kind: Trial
metadata:
  name: tune-a1
  labels: {katib.kubeflow.org/experiment: tune}
spec:
  primaryContainerName: fit
  objective: {type: minimize, objectiveMetricName: loss}
  metricsCollector: {collector: {kind: StdOut}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tune-a1
  ownerReferences: [{apiVersion: kubeflow.org/v1beta1, kind: Trial, name: tune-a1, uid: trial}]
