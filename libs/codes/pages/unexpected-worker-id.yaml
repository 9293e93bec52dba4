summary: A worker has an ID outside its slice's range.
meaning: |
  IDs run from 0, one for each host, or on tpu7x one for each TPU container. Remove an ID that the
  template sets, and give the slice one pod for each host.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.env.0.value: "7"
