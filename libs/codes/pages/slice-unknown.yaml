summary: A Job or a pod asks for the selector of a Slice, and has no Slice.
meaning: |
  The label `tpu-provisioner.cloud.google.com/inject-slice-selector` works on the Jobs of a JobSet, and on
  the pods of a LeaderWorkerSet that asks for Slices. Anything else is admitted without the selector. If
  the workload cannot be read, the object is denied until it can.
command: run --policy slice-selector
base: jobset-job
set:
  nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu7x, cloud.google.com/gke-tpu-topology: 2x2x4}
  labels:
    tpu-provisioner.cloud.google.com/inject-slice-selector: "true"
    jobset.sigs.k8s.io/jobset-uid: 6f1c2a9e-0d4b-4c57-9a33-8e2f5b7d1c40
    jobset.sigs.k8s.io/replicatedjob-name: workers
    jobset.sigs.k8s.io/job-index: "0"
wrong:
  set: {labels: {jobset.sigs.k8s.io/jobset-name: null}}
