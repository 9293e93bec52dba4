summary: Other pods hold chips of the pool that the slice needs.
meaning: |
  The finding names their workloads, in whichever namespace. Terminating pods count until they are
  gone. It has no command, since the others' work may be healthy.
command: doctor
base:
  - pending-slice
  - node-pool
  - apiVersion: v1
    kind: Pod
    metadata: {name: notebook, namespace: other}
    spec: {nodeName: n1, containers: [{name: main, resources: {limits: {google.com/tpu: 4}}}]}
    status: {phase: Succeeded}
wrong:
  set:
    phase: Running
