apiVersion: v1
kind: Namespace
metadata: {name: bank}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: kuscia.secretflow/v1alpha1
kind: TaskResourceGroup
metadata:
  name: joint-training
spec:
  initiator: bank
  minReservedMembers: 2
  lifecycleSeconds: 3600
  parties:
    - domainID: bank
      pods: [{name: trainer}]
    - domainID: shop
      pods: [{name: trainer}]
