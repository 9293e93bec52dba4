summary: Another controller finds the Job its nodes.
meaning: |
  Compute classes, flex-start and queued provisioning belong to GKE's autoscaler. Slices and
  topology-aware scheduling use nodes that exist. So the Job gets neither the selector `job-key` nor
  a pool from slicegate's provisioner.

  If you meant that, nothing is wrong. If the Job should have a pool of its own, remove the field
  that the message names.
command: run --policy job-key
base: jobset-job
wrong:
  set:
    nodeSelector: {cloud.google.com/compute-class: tpus}
