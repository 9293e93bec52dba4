summary: A dynamic slice is asked for outside any Kueue queue.
meaning: |
  GKE's slice controller forms a slice only for a workload that Kueue has queued. Without one, the
  pods get no topology and are refused. A namespace's default queue cannot be seen in a manifest.
base: jobset
set:
  nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu7x, cloud.google.com/gke-tpu-topology: null}
  replicatedJobs.template.spec.template:
    metadata: {annotations: {cloud.google.com/gke-tpu-slice-topology: 2x2x4}}
wrong: {}
right:
  set: {metadata: {labels: {kueue.x-k8s.io/queue-name: tpus}}}
