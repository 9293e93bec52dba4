apiVersion: v1
kind: Pod
metadata:
  name: party
  annotations:
    kuscia.secretflow/task-resource-group: slicegate-e2e
spec:
  nodeSelector: {slicegate.io/e2e: nowhere}
  containers: [{name: party, image: localhost/none}]
