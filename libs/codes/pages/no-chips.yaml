summary: A Ray worker group selects TPU nodes and asks for no chips.
meaning: |
  A container gets chips only by asking for the resource google.com/tpu, and only such pods get
  worker IDs. Most often the resource's name is misspelled, or the limit is missing.
base: raycluster
wrong:
  set:
    limits: {google.com/tpu: null, cpu: 8}
