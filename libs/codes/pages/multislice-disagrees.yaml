summary: The MEGASCALE variables of a multislice job do not match its slices.
meaning: |
  All slices must name the same coordinator and the same `MEGASCALE_NUM_SLICES`, and there must be
  that many, with the IDs from 0. Slice 0 is the coordinator: if scaling down removes it, the others
  wait for it.
command: doctor
base: running-slice
wrong:
  set:
    Pod.env.+: {name: MEGASCALE_NUM_SLICES, value: "2"}
