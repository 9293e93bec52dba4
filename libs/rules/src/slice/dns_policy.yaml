summary: Pods on the host's network cannot resolve their peers.
meaning: |
  With `hostNetwork`, a pod uses the node's DNS, which does not know the cluster's Services.
  `dnsPolicy: ClusterFirstWithHostNet` gives it the cluster's.
base: jobset
set: {replicatedJobs.template.spec.template.spec: {hostNetwork: true}}
wrong: {}
right:
  set: {replicatedJobs.template.spec.template.spec: {dnsPolicy: ClusterFirstWithHostNet}}
