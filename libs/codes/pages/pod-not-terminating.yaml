summary: An old pod of the workload does not go, and holds the chips that its replacement needs.
meaning: |
  Its grace period ended over two minutes ago. Either a finalizer keeps it, or its node no longer
  answers. There is no command: a pod that is removed by force may go on running.
command: doctor
base:
  - pending-slice
  - node-pool
  - apiVersion: v1
    kind: Pod
    metadata:
      name: old
      labels: {ray.io/cluster: train, ray.io/group: tpu, replicaIndex: tpu-0}
      deletionTimestamp: "2020-01-01T00:00:00Z"
    spec: {nodeName: n1, containers: [{name: worker, resources: {limits: {google.com/tpu: 4}}}]}
    status: {phase: Succeeded}
wrong:
  set:
    phase: Running
