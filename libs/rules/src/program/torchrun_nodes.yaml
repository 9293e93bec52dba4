summary: torchrun waits for more nodes than there are pods.
meaning: |
  It starts the program only once `--nnodes` of them have come, or the minimum of `MIN:MAX`.
base: jobset
set:
  containers.0: {command: [torchrun, --nnodes=4, train.py]}
wrong:
  set: {command: [torchrun, --nnodes=8, train.py]}
