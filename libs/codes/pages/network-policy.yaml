summary: A NetworkPolicy keeps the hosts of a slice apart.
meaning: |
  The hosts look each other up in DNS, and meet on port 8471. If they cannot, all pods run and hang.
  Many clusters do not enforce such policies. So this is only a note, unless the cluster runs Calico,
  Cilium or GKE's Dataplane V2, or a log shows a worker that waits for a peer.
command: doctor
base:
  - running-slice
  - node-pool
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: default-deny}
    spec: {podSelector: {}, policyTypes: [Ingress]}
set:
  Node.labels: {projectcalico.org/ds-ready: "true"}
wrong: {}
right:
  set:
    spec: {ingress: [{from: [{podSelector: {}}]}]}
