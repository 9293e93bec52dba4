summary: "With lookup: fence, a pod's slot cannot be given yet."
meaning: |
  With lookup: fence, a pod is named after its slot. It must wait while a terminating or ended pod
  still has that name, or while the cached list of pods shows that the group has all its slices.
  KubeRay tries again, and both pass by themselves.

  If every name of the slot is in the group's workersToDelete, remove the names of deleted pods
  from that list.
base: ray-worker
context: raycluster
settings: {tpu-pod: {lookup: fence}}
wrong:
  set: {RayCluster.replicas: 0}
