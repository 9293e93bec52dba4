protocolVersion: v1
executionMode: kubewarden-wapc
mutating: false
backgroundAudit: true
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [jobset.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [jobsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [leaderworkerset.x-k8s.io]
    apiVersions: [v1]
    resources: [leaderworkersets]
    operations: [CREATE, UPDATE]
  - apiGroups: [pathways-job.pathways.domain]
    apiVersions: [v1]
    resources: [pathwaysjobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [trainer.kubeflow.org]
    apiVersions: [v1alpha1]
    resources: [trainjobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [serving.kserve.io]
    apiVersions: [v1alpha2, v1alpha1]
    resources: [llminferenceservices]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments/scale, statefulsets/scale]
    operations: [UPDATE]
  - apiGroups: [leaderworkerset.x-k8s.io]
    apiVersions: [v1]
    resources: [leaderworkersets/scale]
    operations: [UPDATE]
  - apiGroups: [kueue.x-k8s.io]
    apiVersions: [v1beta2, v1beta1]
    resources: [resourceflavors]
    operations: [CREATE, UPDATE]
contextAwareResources:
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet}
  - { apiVersion: v1, kind: Service }
  - { apiVersion: resource.k8s.io/v1, kind: ResourceClaim }
  - { apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate }
  - { apiVersion: resource.k8s.io/v1beta2, kind: ResourceClaim }
  - { apiVersion: resource.k8s.io/v1beta2, kind: ResourceClaimTemplate }
  - { apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaim }
  - { apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaimTemplate }
  - { apiVersion: trainer.kubeflow.org/v1alpha1, kind: ClusterTrainingRuntime }
  - { apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainingRuntime }
  - { apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceServiceConfig }
  - { apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceServiceConfig }
  - { apiVersion: cloud.google.com/v1, kind: ComputeClass }
  - { apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor }
  - { apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta1, kind: ClusterQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta1, kind: ResourceFlavor }
# It lists Services only among files, where no permission is needed.
hostCapabilities:
  - kubernetes/get_resource
annotations:
  io.artifacthub.displayName: TPU workload topology
  io.artifacthub.resources: Job, CronJob, JobSet, LeaderWorkerSet, StatefulSet, Deployment, Pod, PathwaysJob, TrainJob, LLMInferenceService
  io.artifacthub.keywords: tpu, jobset, leaderworkerset, gke
  io.kubewarden.policy.title: workload-topology
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Checks that a Job, JobSet, LeaderWorkerSet or other workload fits its TPU topology
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.kubewarden.policy.severity: high
  io.slicegate.audited-resources: "[jobsets]"
  io.slicegate.chart: |
    enabled: true
    monitor: true
    clusterScoped: [resourceflavors]
    settingsWith: {job-key: {jobKey: true}}
    gets: new and changed workloads of every kind but Ray's that ask for TPUs, requests to scale, and Kueue's flavors
    note: It starts in monitor mode, so that an upgrade denies nothing new. Set protect to enforce it.
  io.slicegate.webhook: |
    # An outage must not stop every Job and Deployment of the cluster.
    failurePolicy: Ignore
    # These leave out only what the policy would skip.
    matchConditions:
      # What a JobSet or a LeaderWorkerSet makes is checked through it, as is a pod with an owner.
      - name: is-no-part
        expression: >-
          request.kind.kind == 'Pod' ? !has(object.metadata.ownerReferences) :
          !has(object.metadata.labels) ||
          !(request.kind.kind == 'Job' && 'jobset.sigs.k8s.io/jobset-name' in object.metadata.labels ||
          request.kind.kind == 'StatefulSet' && 'leaderworkerset.sigs.k8s.io/name' in object.metadata.labels)
      # An object that is not for TPUs never waits for the webhook. A claim, a TrainJob and a Scale
      # show what they are for only in another object.
      - name: uses-tpus
        expression: >-
          request.kind.kind in ['PathwaysJob', 'ResourceFlavor', 'Scale', 'TrainJob'] ||
          request.kind.kind == 'LLMInferenceService' && has(object.spec.baseRefs) ||
          (request.kind.kind == 'Pod' ? [object.spec] :
          request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template.spec] :
          request.kind.kind == 'JobSet' ? object.spec.replicatedJobs.map(job, job.template.spec.template.spec) :
          request.kind.kind == 'LeaderWorkerSet' ? ['leaderTemplate', 'workerTemplate'].map(key,
          key in object.spec.leaderWorkerTemplate, object.spec.leaderWorkerTemplate[key].spec) :
          request.kind.kind == 'LLMInferenceService' ?
          ['template', 'worker'].map(key, key in object.spec, object.spec[key]) +
          ['template', 'worker'].map(key, has(object.spec.prefill) && key in object.spec.prefill,
          object.spec.prefill[key]) :
          [object.spec.template.spec]).exists(pod,
          has(pod.containers) && pod.containers.exists(c, has(c.resources) && (
          has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
          has(c.resources.requests) && 'google.com/tpu' in c.resources.requests)) ||
          has(pod.resourceClaims) ||
          has(pod.nodeSelector) && pod.nodeSelector.exists(key, key.contains('tpu')))
