# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-ray-topology
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - cloud.google.com
  resources:
  - computeclasses
  verbs:
  - get
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - clusterqueues
  - localqueues
  - resourceflavors
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-ray-topology
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-ray-topology
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-ray-topology-audit
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - ray.io
  resources:
  - rayclusters
  - raycronjobs
  - rayjobs
  - rayservices
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-ray-topology-audit
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-ray-topology-audit
subjects:
- kind: ServiceAccount
  name: audit-scanner
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-ray-topology-audit-rayclusters
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.severity: high
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/ray-topology:v0.1.0
  mode: protect
  mutating: false
  backgroundAudit: true
  failurePolicy: Ignore
  timeoutSeconds: 10
  timeoutEvalSeconds: 8
  rules:
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    resources:
    - rayclusters
    operations:
    - CREATE
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  contextAwareResources:
  - apiVersion: cloud.google.com/v1
    kind: ComputeClass
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ResourceFlavor
  settings: {}
  matchConditions:
  - name: is-only-for-the-audit
    expression: "false"
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-ray-topology
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.severity: high
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/ray-topology:v0.1.0
  mode: protect
  mutating: false
  backgroundAudit: false
  failurePolicy: Ignore
  timeoutSeconds: 10
  timeoutEvalSeconds: 8
  rules:
  - apiGroups:
    - ray.io
    apiVersions:
    - "*"
    resources:
    - rayclusters
    - rayjobs
    - rayservices
    - raycronjobs
    operations:
    - CREATE
    - UPDATE
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  contextAwareResources:
  - apiVersion: cloud.google.com/v1
    kind: ComputeClass
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ResourceFlavor
  settings: {}
