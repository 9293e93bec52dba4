# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-tpu-limits
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - ""
  resources:
  - pods
  - replicationcontrollers
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - cronjobs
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
  - leaderworkerset.x-k8s.io
  resources:
  - leaderworkersets
  verbs:
  - get
- apiGroups:
  - pathways-job.pathways.domain
  resources:
  - pathwaysjobs
  verbs:
  - get
- apiGroups:
  - ray.io
  resources:
  - rayclusters
  - raycronjobs
  - rayjobs
  - rayservices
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
  - llminferenceservices
  verbs:
  - get
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - clustertrainingruntimes
  - trainingruntimes
  verbs:
  - get
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slicegate-tpu-limits
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-tpu-limits
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slicegate-tpu-limits-audit
  labels:
    app.kubernetes.io/part-of: slicegate
rules:
- apiGroups:
  - ""
  resources:
  - pods
  - replicationcontrollers
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - replicasets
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
  - ray.io
  resources:
  - rayclusters
  - raycronjobs
  - rayjobs
  - rayservices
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
  name: slicegate-tpu-limits-audit
  labels:
    app.kubernetes.io/part-of: slicegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slicegate-tpu-limits-audit
subjects:
- kind: ServiceAccount
  name: audit-scanner
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-tpu-limits-audit-jobsets
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.severity: medium
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/tpu-limits:v0.1.0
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
    kind: DaemonSet
  - apiVersion: apps/v1
    kind: Deployment
  - apiVersion: apps/v1
    kind: ReplicaSet
  - apiVersion: apps/v1
    kind: StatefulSet
  - apiVersion: batch/v1
    kind: CronJob
  - apiVersion: batch/v1
    kind: Job
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  - apiVersion: pathways-job.pathways.domain/v1
    kind: PathwaysJob
  - apiVersion: ray.io/v1
    kind: RayCluster
  - apiVersion: ray.io/v1
    kind: RayCronJob
  - apiVersion: ray.io/v1
    kind: RayJob
  - apiVersion: ray.io/v1
    kind: RayService
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaimTemplate
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceServiceConfig
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceServiceConfig
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
  - apiVersion: v1
    kind: Pod
  - apiVersion: v1
    kind: ReplicationController
  settings:
    rules: []
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-tpu-limits-audit-rayclusters
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.severity: medium
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/tpu-limits:v0.1.0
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
    kind: DaemonSet
  - apiVersion: apps/v1
    kind: Deployment
  - apiVersion: apps/v1
    kind: ReplicaSet
  - apiVersion: apps/v1
    kind: StatefulSet
  - apiVersion: batch/v1
    kind: CronJob
  - apiVersion: batch/v1
    kind: Job
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  - apiVersion: pathways-job.pathways.domain/v1
    kind: PathwaysJob
  - apiVersion: ray.io/v1
    kind: RayCluster
  - apiVersion: ray.io/v1
    kind: RayCronJob
  - apiVersion: ray.io/v1
    kind: RayJob
  - apiVersion: ray.io/v1
    kind: RayService
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaimTemplate
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceServiceConfig
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceServiceConfig
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
  - apiVersion: v1
    kind: Pod
  - apiVersion: v1
    kind: ReplicationController
  settings:
    rules: []
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-tpu-limits
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.severity: medium
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/tpu-limits:v0.1.0
  mode: protect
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
    - replicationcontrollers
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - ""
    apiVersions:
    - v1
    resources:
    - replicationcontrollers/scale
    operations:
    - UPDATE
  - apiGroups:
    - apps
    apiVersions:
    - v1
    resources:
    - daemonsets
    - deployments
    - replicasets
    - statefulsets
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - apps
    apiVersions:
    - v1
    resources:
    - deployments/scale
    - replicasets/scale
    - statefulsets/scale
    operations:
    - UPDATE
  - apiGroups:
    - batch
    apiVersions:
    - v1
    resources:
    - cronjobs
    - jobs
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
    - leaderworkerset.x-k8s.io
    apiVersions:
    - "*"
    resources:
    - leaderworkersets/scale
    operations:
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
    - ray.io
    apiVersions:
    - "*"
    resources:
    - rayclusters
    - raycronjobs
    - rayjobs
    - rayservices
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
  matchConditions:
  - name: may-ask-for-tpus
    expression: "(request.kind.kind == 'Pod' ? [object.spec] : request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template.spec] : has(object.spec) && has(object.spec.template) && has(object.spec.template.spec) ? [object.spec.template.spec] : []).all(pod, has(pod.resourceClaims) || has(pod.affinity) && has(pod.affinity.podAntiAffinity) || (pod.containers + (has(pod.initContainers) ? pod.initContainers : [])).exists(each, has(each.resources) && has(each.resources.limits) && 'google.com/tpu' in each.resources.limits))"
  - name: is-no-scale-down
    expression: >-
      request.kind.kind != 'Scale' || has(object.spec.replicas) &&
      (!has(oldObject.spec.replicas) || object.spec.replicas > oldObject.spec.replicas)
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  contextAwareResources:
  - apiVersion: apps/v1
    kind: DaemonSet
  - apiVersion: apps/v1
    kind: Deployment
  - apiVersion: apps/v1
    kind: ReplicaSet
  - apiVersion: apps/v1
    kind: StatefulSet
  - apiVersion: batch/v1
    kind: CronJob
  - apiVersion: batch/v1
    kind: Job
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  - apiVersion: pathways-job.pathways.domain/v1
    kind: PathwaysJob
  - apiVersion: ray.io/v1
    kind: RayCluster
  - apiVersion: ray.io/v1
    kind: RayCronJob
  - apiVersion: ray.io/v1
    kind: RayJob
  - apiVersion: ray.io/v1
    kind: RayService
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaimTemplate
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceServiceConfig
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceServiceConfig
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
  - apiVersion: v1
    kind: Pod
  - apiVersion: v1
    kind: ReplicationController
  settings:
    rules: []
