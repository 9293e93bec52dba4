# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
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
  name: slicegate-ray-topology
  labels:
    app.kubernetes.io/part-of: slicegate
spec:
  module: registry://${REGISTRY}/ray-topology:v0.1.0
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
    - v1alpha1
    resources:
    - rayclusters
    - rayjobs
    - rayservices
    - raycronjobs
    operations:
    - CREATE
    - UPDATE
  settings: {}
