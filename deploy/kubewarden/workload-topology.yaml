# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-workload-topology
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - deployments
  - statefulsets
  verbs:
  - get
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
- apiGroups:
  - leaderworkerset.x-k8s.io
  resources:
  - leaderworkersets
  verbs:
  - get
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims
  - resourceclaimtemplates
  verbs:
  - get
- apiGroups:
  - serving.kserve.io
  resources:
  - llminferenceserviceconfigs
  verbs:
  - get
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - clustertrainingruntimes
  - trainingruntimes
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-workload-topology
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-workload-topology
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-workload-topology-audit
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  - statefulsets
  verbs:
  - get
  - list
- apiGroups:
  - batch
  resources:
  - cronjobs
  - jobs
  verbs:
  - get
  - list
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - get
  - list
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - resourceflavors
  verbs:
  - get
  - list
- apiGroups:
  - leaderworkerset.x-k8s.io
  resources:
  - leaderworkersets
  verbs:
  - get
  - list
- apiGroups:
  - pathways-job.pathways.domain
  resources:
  - pathwaysjobs
  verbs:
  - get
  - list
- apiGroups:
  - serving.kserve.io
  resources:
  - llminferenceservices
  verbs:
  - get
  - list
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-workload-topology-audit
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-workload-topology-audit
subjects:
- kind: ServiceAccount
  name: audit-scanner
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-workload-topology-audit-jobsets
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.severity: high
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/workload-topology:v0.1.0
  mode: protect
  mutating: false
  backgroundAudit: true
  failurePolicy: Ignore
  timeoutSeconds: 10
  timeoutEvalSeconds: 8
  rules:
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    resources:
    - jobsets
    operations:
    - CREATE
  matchConditions:
  - name: is-only-for-the-audit
    expression: "false"
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  contextAwareResources:
  - apiVersion: apps/v1
    kind: Deployment
  - apiVersion: apps/v1
    kind: StatefulSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  - apiVersion: v1
    kind: Service
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaimTemplate
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceServiceConfig
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceServiceConfig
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
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-workload-topology
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.severity: high
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/workload-topology:v0.1.0
  mode: monitor
  mutating: false
  backgroundAudit: true
  failurePolicy: Ignore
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
  - apiGroups:
    - batch
    apiVersions:
    - v1
    resources:
    - jobs
    - cronjobs
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - apps
    apiVersions:
    - v1
    resources:
    - deployments
    - statefulsets
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - "*"
    resources:
    - jobsets
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - "*"
    resources:
    - leaderworkersets
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - pathways-job.pathways.domain
    apiVersions:
    - "*"
    resources:
    - pathwaysjobs
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - "*"
    resources:
    - trainjobs
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - serving.kserve.io
    apiVersions:
    - "*"
    resources:
    - llminferenceservices
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - apps
    apiVersions:
    - v1
    resources:
    - deployments/scale
    - statefulsets/scale
    operations:
    - UPDATE
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - "*"
    resources:
    - leaderworkersets/scale
    operations:
    - UPDATE
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - "*"
    resources:
    - resourceflavors
    operations:
    - CREATE
    - UPDATE
  matchConditions:
  - name: is-no-part
    expression: "request.kind.kind == 'Pod' ? !has(object.metadata.ownerReferences) : !has(object.metadata.labels) || !(request.kind.kind == 'Job' && 'jobset.sigs.k8s.io/jobset-name' in object.metadata.labels || request.kind.kind == 'StatefulSet' && 'leaderworkerset.sigs.k8s.io/name' in object.metadata.labels)"
  - name: uses-tpus
    expression: "request.kind.kind in ['PathwaysJob', 'ResourceFlavor', 'Scale', 'TrainJob'] || request.kind.kind == 'LLMInferenceService' && has(object.spec.baseRefs) || (request.kind.kind == 'Pod' ? [object.spec] : request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template.spec] : request.kind.kind == 'JobSet' ? object.spec.replicatedJobs.map(job, job.template.spec.template.spec) : request.kind.kind == 'LeaderWorkerSet' ? ['leaderTemplate', 'workerTemplate'].map(key, key in object.spec.leaderWorkerTemplate, object.spec.leaderWorkerTemplate[key].spec) : request.kind.kind == 'LLMInferenceService' ? ['template', 'worker'].map(key, key in object.spec, object.spec[key]) + ['template', 'worker'].map(key, has(object.spec.prefill) && key in object.spec.prefill, object.spec.prefill[key]) : [object.spec.template.spec]).exists(pod, has(pod.containers) && pod.containers.exists(c, has(c.resources) && ( has(c.resources.limits) && 'google.com/tpu' in c.resources.limits || has(c.resources.requests) && 'google.com/tpu' in c.resources.requests)) || has(pod.resourceClaims) || has(pod.nodeSelector) && pod.nodeSelector.exists(key, key.contains('tpu')))"
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  contextAwareResources:
  - apiVersion: apps/v1
    kind: Deployment
  - apiVersion: apps/v1
    kind: StatefulSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  - apiVersion: v1
    kind: Service
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaimTemplate
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceServiceConfig
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceServiceConfig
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
