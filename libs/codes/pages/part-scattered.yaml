summary: A part of a pool lies on hosts that are not wired together.
meaning: |
  A slice that is smaller than its pool needs neighbouring hosts. GKE labels each such block, with
  `cloud.google.com/gke-tpu-slice-SHAPE-id` or `cloud.google.com/gke-tpu-partition-SHAPE-id`. Pods in
  different blocks all run, and hang. Give the template a required pod affinity on that label.
command: doctor
base: [running-slice, node-pool]
set:
  Pod.metadata: {annotations: {cloud.google.com/gke-tpu-slice-topology: 2x4}}
  Pod.nodeSelector: {cloud.google.com/gke-tpu-topology: 4x4}
  Node.labels: {cloud.google.com/gke-tpu-topology: 4x4, cloud.google.com/gke-tpu-slice-2x4-id: first}
wrong:
  set:
    Node/n1.labels: {cloud.google.com/gke-tpu-slice-2x4-id: second}
