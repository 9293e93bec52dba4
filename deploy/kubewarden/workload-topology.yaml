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
  - resource.k8s.io
  resources:
  - resourceclaims
  - resourceclaimtemplates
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
  name: slicegate-workload-topology
  labels:
    app.kubernetes.io/part-of: slicegate
spec:
  module: registry://${REGISTRY}/workload-topology:v0.1.0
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
    - v1alpha2
    resources:
    - jobsets
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - v1
    resources:
    - leaderworkersets
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - pathways-job.pathways.domain
    apiVersions:
    - v1
    resources:
    - pathwaysjobs
    operations:
    - CREATE
    - UPDATE
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - v1alpha1
    resources:
    - trainjobs
    operations:
    - CREATE
    - UPDATE
  objectSelector:
    matchExpressions:
    - key: jobset.sigs.k8s.io/job-key
      operator: DoesNotExist
    - key: leaderworkerset.sigs.k8s.io/template-revision-hash
      operator: DoesNotExist
    - key: ray.io/cluster
      operator: DoesNotExist
  matchConditions:
  - name: uses-tpus
    expression: "request.kind.kind == 'PathwaysJob' || (request.kind.kind == 'TrainJob' ? ['limits', 'requests'].exists(side, has(object.spec.trainer) && has(object.spec.trainer.resourcesPerNode) && side in object.spec.trainer.resourcesPerNode && 'google.com/tpu' in object.spec.trainer.resourcesPerNode[side]) : (request.kind.kind == 'Pod' ? [object].filter(pod, !has(pod.metadata.ownerReferences)) : request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template] : request.kind.kind == 'JobSet' ? object.spec.replicatedJobs.map(job, job.template.spec.template) : request.kind.kind == 'LeaderWorkerSet' ? ['leaderTemplate', 'workerTemplate'].map(key, key in object.spec.leaderWorkerTemplate, object.spec.leaderWorkerTemplate[key]) : [object.spec.template]).exists(pod, pod.spec.containers.exists(c, has(c.resources) && ( has(c.resources.limits) && 'google.com/tpu' in c.resources.limits || has(c.resources.requests) && 'google.com/tpu' in c.resources.requests)) || has(pod.spec.resourceClaims) && has(pod.spec.nodeSelector) && pod.spec.nodeSelector.exists(key, key.contains('tpu'))))"
  contextAwareResources:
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
  settings: {}
