summary: MaxText's mesh does not fit the slice.
meaning: |
  The `ici_*_parallelism` values must multiply to the devices of one slice, and the `dcn_*` values to the
  number of slices. One of each may be -1, and takes what is left. A chip is two devices on v3 and tpu7x.
  Nothing is said of a run with another config than `base.yml`, or with a size from a variable.
base: jobset
set:
  containers.0: {command: [python3, -m, MaxText.train, MaxText/configs/base.yml, ici_fsdp_parallelism=16]}
wrong:
  set: {command: [python3, -m, MaxText.train, MaxText/configs/base.yml, ici_fsdp_parallelism=8]}
