rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
mutating: true
backgroundAudit: false
contextAwareResources:
  - apiVersion: v1
    kind: Namespace
hostCapabilities: [kubernetes/get_resource]
annotations:
  io.kubewarden.policy.title: team-label
  io.kubewarden.policy.description: Gives each pod the team label of its namespace.
