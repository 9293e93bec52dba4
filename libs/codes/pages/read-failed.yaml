summary: A policy could not read what it needs from the cluster.
meaning: |
  tpu-pod lists a group's pods to find a free slot. If it cannot, it denies the pod, because a
  guessed worker ID could be given twice. KubeRay then tries again. A single-host pod with KubeRay's
  index labels is admitted with a warning.

  If the read was refused, add it to the webhook's role and to the policy's contextAwareResources.
  Otherwise, check the API server.
base: ray-worker
wrong:
  refused: true
