summary: The kind or the apiVersion is a near miss of a workload's.
meaning: |
  Policies choose objects by their exact group and kind, so none looks at this one, and a cluster
  would refuse it. Case matters.
base: raycluster
wrong:
  set: {kind: Raycluster}
