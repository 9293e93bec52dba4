summary: MEGASCALE_NUM_SLICES is not the number of slices.
meaning: |
  The workers of a multislice job wait until that many slices have joined. With fewer slices they
  hang, and further slices are left out.
base: jobset
set: {replicas: 2}
wrong:
  set: {containers.0: {env: [{name: MEGASCALE_NUM_SLICES, value: "4"}]}}
right:
  set: {containers.0: {env: [{name: MEGASCALE_NUM_SLICES, value: "2"}]}}
