apiVersion: kuscia.secretflow/v1alpha1
kind: TaskResourceGroup
metadata:
  name: slicegate-e2e
spec:
  initiator: slicegate-e2e-jobs
  minReservedMembers: 1
  lifecycleSeconds: 3600
  parties:
    - {domainID: slicegate-e2e-jobs, pods: [{name: party}]}
