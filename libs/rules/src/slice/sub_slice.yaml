summary: A slice does not fit the node pool that it is a part of.
meaning: |
  For a sub-slice, the node selector names the topology of the whole pool, and the pod annotation
  cloud.google.com/gke-tpu-slice-topology names the part. The part needs the pool's number of
  dimensions, and cannot be larger in any of them. Likewise, the annotation slicegate.io/hosts
  cannot name more hosts than the pool has.

  The annotation with no selector means a dynamic slice, which only tpu7x offers and which Kueue
  forms. Anywhere else, nothing keeps its hosts together. On tpu7x without a queue, the code is `no-queue`.
base: raycluster
set: {numOfHosts: 2}
wrong:
  set:
    workerGroupSpecs.template: {metadata: {annotations: {cloud.google.com/gke-tpu-slice-topology: 1x8}}}
right:
  set:
    workerGroupSpecs.template: {metadata: {annotations: {cloud.google.com/gke-tpu-slice-topology: 2x4}}}
