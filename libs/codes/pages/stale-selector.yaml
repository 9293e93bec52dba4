summary: Selectors of an earlier Kueue flavor were removed from the Job.
meaning: |
  This is a note and no fault. JobSet never removes a selector from a Job, so one that returns on
  another flavor would select both, and fit no node. The policy removes the older selectors as the
  Job resumes.
command: run --policy job-key
base: jobset-job
old:
  spec: {suspend: true}
  nodeSelector: {cloud.google.com/gke-spot: null}
set:
  nodeSelector: {cloud.google.com/gke-spot: "true"}
wrong:
  set:
    nodeSelector: {cloud.google.com/reservation-name: tpus}
