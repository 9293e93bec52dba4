summary: A LeaderWorkerSet's subgroups are not its slices.
meaning: |
  LeaderWorkerSet lists the pods of a subgroup, or else of a whole group, as the peers of one
  slice. So `subGroupSize` must be the hosts of a slice, and divide the pods that have TPUs. The
  leader counts only if it has TPUs, and then it cannot be excluded.
base: leaderworkerset
set:
  annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: null, leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: cloud.google.com/gke-nodepool}
  leaderWorkerTemplate: {size: 8, subGroupPolicy: {subGroupSize: 4}}
wrong:
  set: {size: 9}
