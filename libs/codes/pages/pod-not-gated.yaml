summary: The pod will not wait for its group.
meaning: |
  In `gates` mode a scheduling gate holds each pod of a group. Kubernetes allows no gate on a pod
  that sets `nodeName`, so this one starts at once. Choose its node with a `nodeSelector`.
command: run --policy task-group
settings:
  task-group: {mode: gates}
base:
  apiVersion: v1
  kind: Pod
  metadata:
    name: trainer
    annotations: {kuscia.secretflow/task-resource-group: joint-training}
  spec:
    containers: [{name: trainer, image: "python:3.12"}]
wrong:
  set: {spec: {nodeName: node-1}}
right:
  set: {spec: {nodeSelector: {kubernetes.io/hostname: node-1}}}
