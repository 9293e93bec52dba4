# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-slice-selector
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - get
- apiGroups:
  - leaderworkerset.x-k8s.io
  resources:
  - leaderworkersets
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-slice-selector
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-slice-selector
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-slice-selector
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/slice-selector:v0.1.0
  mode: protect
  mutating: true
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  timeoutEvalSeconds: 8
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    resources:
    - jobs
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
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    resources:
    - jobsets
    operations:
    - CREATE
  matchConditions:
  - name: asks-for-a-slice
    expression: "has(object.metadata.labels) && object.metadata.labels.exists(key, request.kind.kind == 'JobSet' ? key == 'tpu-provisioner.cloud.google.com/slice-autoprovisioning' && object.metadata.labels[key] == 'sync' : key == 'tpu-provisioner.cloud.google.com/inject-slice-selector' && object.metadata.labels[key] == 'true')"
  - name: is-new-or-resumed
    expression: >-
      request.operation == 'CREATE' || has(oldObject.spec.suspend) &&
      oldObject.spec.suspend && !(has(object.spec.suspend) && object.spec.suspend)
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  contextAwareResources:
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  settings: {}
