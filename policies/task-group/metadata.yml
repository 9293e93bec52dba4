protocolVersion: v1
executionMode: kubewarden-wapc
mutating: true
backgroundAudit: false
rules:
  - apiGroups: [kuscia.secretflow]
    apiVersions: [v1alpha1]
    resources: [taskresourcegroups]
    operations: [CREATE, UPDATE]
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
annotations:
  io.artifacthub.displayName: Kuscia task group
  io.artifacthub.resources: TaskResourceGroup, Pod
  io.artifacthub.keywords: kuscia, gang scheduling, scheduling gates
  io.kubewarden.policy.title: task-group
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Checks and completes Kuscia TaskResourceGroups, and gates their pods
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.slicegate.chart: |
    gets: TaskResourceGroups, and their new pods
    note: Checks Kuscia's TaskResourceGroups. Its mode must be that of `taskGroups`.
    settings: {mode: kuscia}
    clusterScoped: [taskresourcegroups]
  io.slicegate.webhook: |
    # Other pods, and edits of a group's metadata, never wait for the webhook.
    matchConditions:
      - name: belongs-to-a-group
        expression: >-
          request.kind.kind != 'Pod' || has(object.metadata.annotations) &&
          'kuscia.secretflow/task-resource-group' in object.metadata.annotations
      - name: has-a-new-spec
        expression: >-
          request.operation != 'UPDATE' || !has(object.spec) || object.spec != oldObject.spec
