summary: "With lookup: fence, a pod's name does not protect its slot, or may confuse the autoscaler."
meaning: |
  With lookup: fence, tpu-pod names each pod after its slot, so that the API server refuses a second
  pod there. A pod that brings its own name keeps it, and has no such protection: use generateName.

  A replacement gets the name of the pod that it replaces, which Ray's autoscaler v2 can mistake
  for the dead one. For a cluster that autoscales, use KubeRay 1.6 or later, or slicegate's own
  server with the default lookup.
base: ray-worker
settings: {tpu-pod: {lookup: fence}}
wrong:
  set:
    metadata: {name: worker, generateName: null}
