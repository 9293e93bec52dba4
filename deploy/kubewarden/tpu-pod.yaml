# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-tpu-pod
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cloud.google.com
  resources:
  - computeclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ray.io
  resources:
  - rayclusters
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-tpu-pod
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-tpu-pod
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-tpu-pod
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/tpu-pod:v0.1.0
  mode: protect
  mutating: true
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  timeoutEvalSeconds: 8
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    resources:
    - pods
    operations:
    - CREATE
  objectSelector:
    matchExpressions:
    - key: ray.io/is-ray-node
      operator: Exists
  matchConditions:
  - name: uses-tpus
    expression: >-
      has(object.spec.containers) && object.spec.containers.exists(c,
      has(c.resources) && ( has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
      has(c.resources.requests) && 'google.com/tpu' in c.resources.requests))
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  contextAwareResources:
  - apiVersion: v1
    kind: Pod
  - apiVersion: v1
    kind: Service
  - apiVersion: v1
    kind: Node
  - apiVersion: ray.io/v1
    kind: RayCluster
  - apiVersion: cloud.google.com/v1
    kind: ComputeClass
  settings: {}
