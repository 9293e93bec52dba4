summary: A Ray TPU pod's labels do not say which slice it is in.
meaning: |
  tpu-pod finds a pod's slice by the labels ray.io/cluster and ray.io/group, and by KubeRay's index
  labels where it has them. KubeRay sets all of these. A pod that something else makes needs both
  names, and an index must be a number from 0.
base: ray-worker
wrong:
  set:
    labels: {ray.io/group: null}
