summary: A policy checked the object, and had nothing to change.
meaning: |
  This is a note and no fault. The object already has what the policy would add, as when it is
  admitted a second time. Unlike after `skipped`, the policy is in `checkedBy`.
command: run --policy job-key
base: jobset-job
wrong:
  set: {nodeSelector: {job-key: bfcf5ebea76efcf5a9add9af4c26c7d637c630a1}}
