summary: A Ray template holds labels or variables that belong to one pod.
meaning: |
  KubeRay and tpu-pod mark each worker with its slice and its place in it. A template that was
  copied from a running pod gives those marks to every worker. Depending on KubeRay's version,
  they are then replaced, or all workers get the same ID and the slice hangs.

  Remove the fields that the message names.
base: raycluster
wrong:
  set:
    workerGroupSpecs.template:
      metadata:
        labels: {ray.io/worker-group-replica-index: "0", ray.io/replica-host-index: "1"}
