apiVersion: v1
kind: Pod
metadata:
  namespace: bank
  name: trainer
  annotations:
    kuscia.secretflow/task-resource-group: joint-training
spec:
  # The policy task-group adds this gate by itself, where it runs in gates mode.
  schedulingGates: [{name: slicegate.io/task-group}]
  restartPolicy: Never
  containers:
    - {name: trainer, image: busybox, command: [date]}
