summary: The annotation slicegate.io/ignore names a code that does not exist.
meaning: |
  Such a name waives nothing. The finding suggests the nearest code, and `slicegate explain` lists
  them all. Only the command line and the playground check this, so that a cluster with an older
  slicegate does not trip over a newer code.
base: raycluster
wrong:
  set: {metadata: {annotations: {slicegate.io/ignore: hosts-count}}}
right:
  set: {metadata: {annotations: {slicegate.io/ignore: host-count}}}
