# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-task-group
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/task-group:v0.1.0
  mode: protect
  mutating: true
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  timeoutEvalSeconds: 8
  rules:
  - apiGroups:
    - kuscia.secretflow
    apiVersions:
    - v1alpha1
    resources:
    - taskresourcegroups
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - ""
    apiVersions:
    - v1
    resources:
    - pods
    operations:
    - CREATE
  matchConditions:
  - name: belongs-to-a-group
    expression: >-
      request.kind.kind != 'Pod' || has(object.metadata.annotations) &&
      'kuscia.secretflow/task-resource-group' in object.metadata.annotations
  - name: has-a-new-spec
    expression: >-
      request.operation != 'UPDATE' || !has(object.spec) || object.spec !=
      oldObject.spec
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  settings: {}
