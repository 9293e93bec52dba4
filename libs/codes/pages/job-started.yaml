summary: The Job has started, so its node selector cannot change.
meaning: |
  Kubernetes lets a suspended Job's node selector change only while the Job has no
  `status.startTime`. JobSet clears that before it resumes a Job, so this one was resumed in another
  way. It keeps its old selectors. Resume the JobSet and not the Job, or create the Job again.
command: run --policy job-key
base: jobset-job
old: {spec: {suspend: true}}
wrong:
  set: {status: {startTime: "2026-01-01T00:00:00Z"}}
