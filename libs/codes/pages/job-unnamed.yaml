summary: The Job has no name to make a key of.
meaning: |
  The key is a hash of the Job's namespace and name, and a Job with `generateName` has no name until
  after admission. It is admitted without a key. Give it a `name`.
command: run --policy job-key
base: jobset-job
wrong:
  set: {metadata: {name: null, generateName: train-}}
