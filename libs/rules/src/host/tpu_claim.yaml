summary: A claim for TPUs is not for exactly one host.
meaning: |
  A claim must take all chips of a node. A smaller one is scheduled, and then fails on the node. One
  ResourceClaim holds one host's chips, so pods on several hosts need a ResourceClaimTemplate.
base:
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: tpus}
    spec:
      spec:
        devices:
          requests:
            - {name: tpus, exactly: {deviceClassName: tpu.google.com, allocationMode: All}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: serve}
    spec:
      resourceClaims: [{name: tpus, resourceClaimTemplateName: tpus}]
      containers: [{name: server, image: python:3.12, resources: {claims: [{name: tpus}]}}]
wrong:
  set: {ResourceClaimTemplate.exactly: {allocationMode: ExactCount, count: 2}}
