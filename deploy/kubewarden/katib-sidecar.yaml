# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-katib-sidecar
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - argoproj.io
  resources:
  - workflows
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - get
- apiGroups:
  - kubeflow.org
  resources:
  - mpijobs
  - pytorchjobs
  - suggestions
  - tfjobs
  - trials
  - xgboostjobs
  verbs:
  - get
- apiGroups:
  - tekton.dev
  resources:
  - pipelineruns
  - taskruns
  verbs:
  - get
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  resourceNames:
  - katib-config
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-katib-sidecar
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-katib-sidecar
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-katib-sidecar
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/katib-sidecar:v0.1.0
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
  namespaceSelector:
    matchExpressions:
    - key: katib.kubeflow.org/metrics-collector-injection
      operator: In
      values:
      - enabled
  matchConditions:
  - name: has-owners
    expression: has(object.metadata.ownerReferences)
  contextAwareResources:
  - apiVersion: v1
    kind: ConfigMap
  - apiVersion: argoproj.io/v1alpha1
    kind: Workflow
  - apiVersion: batch/v1
    kind: Job
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: kubeflow.org/v1
    kind: MPIJob
  - apiVersion: kubeflow.org/v1
    kind: PyTorchJob
  - apiVersion: kubeflow.org/v1
    kind: TFJob
  - apiVersion: kubeflow.org/v1
    kind: XGBoostJob
  - apiVersion: kubeflow.org/v1beta1
    kind: Suggestion
  - apiVersion: kubeflow.org/v1beta1
    kind: Trial
  - apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
  - apiVersion: tekton.dev/v1
    kind: PipelineRun
  - apiVersion: tekton.dev/v1
    kind: TaskRun
  - apiVersion: tekton.dev/v1beta1
    kind: PipelineRun
  - apiVersion: tekton.dev/v1beta1
    kind: TaskRun
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainJob
  settings: {}
