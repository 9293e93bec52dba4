summary: A pod asks for more CPU or memory than its host has.
meaning: |
  Each accelerator has hosts of one size for each number of chips, so the pod stays `Pending`. The node
  keeps a part for itself, which varies: a request just below the host's size can fail too, and only
  `doctor` can tell.
base: jobset
wrong:
  set: {resources: {requests: {cpu: 400}}}
