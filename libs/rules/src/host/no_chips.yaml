summary: A workload selects TPU nodes and asks for no chips.
meaning: |
  A container gets chips only by asking for the resource google.com/tpu, and only such pods get
  worker IDs. Most often the resource's name is misspelled, or the limit is missing.

  A head beside workers that have chips may sit on TPU nodes. So may a Deployment, a StatefulSet or
  a Pod, unless it asks for a resource whose name is like that one.
base: raycluster
wrong:
  set:
    limits: {google.com/tpu: null, google.com/tpus: 4}
