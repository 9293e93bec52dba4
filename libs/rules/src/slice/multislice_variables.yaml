summary: A multislice variable would be wrong in the pods.
meaning: |
  Each slice needs its own MEGASCALE_SLICE_ID, counted from 0 among the TPU Jobs alone. JobSet's
  global labels count Jobs without TPUs too, and its coordinator label is empty unless
  `spec.coordinator` is set.
base: jobset
set: {replicas: 2}
wrong:
  set: {containers.0: {env: [{name: MEGASCALE_SLICE_ID, value: "0"}]}}
