summary: A rollout's new pod waits for the chips of the old pod that it is to replace.
meaning: |
  By default a Deployment starts the new pod first, and removes the old one once that is ready.
  Without a spare host, neither ever happens. With `maxSurge: 0`, or the strategy `Recreate`, the old
  pod goes first, and the service is down until the new one has loaded.
command: doctor
base:
  - apiVersion: v1
    kind: Node
    metadata: {name: n0, labels: {cloud.google.com/gke-nodepool: a, cloud.google.com/gke-tpu-topology: 2x2}}
    status: {allocatable: {google.com/tpu: 4}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: serve-new-a
      labels: {pod-template-hash: new}
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: serve-new}]
    spec:
      nodeSelector: {cloud.google.com/gke-tpu-topology: 2x2}
      containers: [{name: server, resources: {limits: {google.com/tpu: 4}}}]
    status: {phase: Pending}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: serve-old-a
      labels: {pod-template-hash: old}
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: serve-old}]
    spec:
      nodeName: n0
      nodeSelector: {cloud.google.com/gke-tpu-topology: 2x2}
      containers: [{name: server, resources: {limits: {google.com/tpu: 4}}}]
    status: {phase: Succeeded}
wrong:
  set:
    phase: Running
