summary: No nodes can meet the selectors together.
meaning: |
  No node is both spot and reserved, or of one machine type with another's chips. And a pool of several
  hosts is one slice, so several slices cannot share its name. The pods stay `Pending`.
base: jobset
set:
  nodeSelector: {cloud.google.com/reservation-name: mine}
wrong:
  set: {nodeSelector: {cloud.google.com/gke-spot: "true"}}
