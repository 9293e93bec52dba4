apiVersion: kuscia.secretflow/v1alpha1
kind: TaskResourceGroup
metadata: {name: joint-training}
spec:
  initiator: bank
  minReservedMembers: 2
  parties:
    - {domainID: bank, pods: [{name: trainer}]}
    - {domainID: shop, pods: [{name: trainer}]}
