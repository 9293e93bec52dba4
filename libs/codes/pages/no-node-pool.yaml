summary: The provisioner can make no node pool that the Job is sure to fit.
meaning: |
  The Job is admitted without the selector `job-key`, and gets no pool of its own. It runs only if
  nodes that fit it exist already.

  The message names the cause: a Job that is not `Indexed`, an impossible shape, selectors that
  contradict each other, or a label that the new nodes would lack. On resume it can also mean that a
  Kueue flavor has chosen another pool, which needs no change.
command: run --policy job-key
base: jobset-job
wrong:
  set:
    nodeSelector: {cloud.google.com/gke-spot: "true", cloud.google.com/reservation-name: tpus}
right:
  set:
    nodeSelector: {cloud.google.com/reservation-name: tpus}
