summary: A leader with TPUs selects other hardware than its workers.
meaning: |
  A leader that asks for TPUs is host 0 of its workers' slice, so it needs their accelerator and
  their topology.
base: leaderworkerset
set:
  leaderWorkerTemplate:
    leaderTemplate:
      spec:
        nodeSelector:
          cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
          cloud.google.com/gke-tpu-topology: 4x4
        containers: [{name: leader, image: python:3.12, resources: {limits: {google.com/tpu: 4}}}]
wrong:
  set: {leaderTemplate.nodeSelector: {cloud.google.com/gke-tpu-topology: 2x4}}
