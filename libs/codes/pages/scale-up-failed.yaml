summary: The slice needs new nodes, and they cannot be added.
meaning: |
  The cluster autoscaler or the provisioner has said so in an event on the pods: a limit is reached,
  or the cloud has no quota or no stock. Google's own logs have the details.
command: doctor
base:
  - pending-slice
  - apiVersion: v1
    kind: Event
    metadata: {name: w0.1}
    involvedObject: {kind: Pod, name: w0}
    reason: TriggeredScaleUp
wrong:
  set:
    reason: FailedScaleUp
    message: GCE quota exceeded
