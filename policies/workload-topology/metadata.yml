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
contextAwareResources:
  - { apiVersion: v1, kind: Service }
  - { apiVersion: resource.k8s.io/v1, kind: ResourceClaim }
  - { apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate }
  - { apiVersion: resource.k8s.io/v1beta2, kind: ResourceClaim }
  - { apiVersion: resource.k8s.io/v1beta2, kind: ResourceClaimTemplate }
  - { apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaim }
  - { apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaimTemplate }
  - { apiVersion: trainer.kubeflow.org/v1alpha1, kind: ClusterTrainingRuntime }
  - { apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainingRuntime }
# It lists Services only among files, where no permission is needed.
hostCapabilities:
  - kubernetes/get_resource
annotations:
  io.artifacthub.displayName: TPU workload topology
  io.artifacthub.resources: Job, CronJob, JobSet, LeaderWorkerSet, StatefulSet, Deployment, Pod, PathwaysJob, TrainJob
  io.artifacthub.keywords: tpu, jobset, leaderworkerset, gke
  io.kubewarden.policy.title: workload-topology
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Checks that a Job, JobSet, LeaderWorkerSet or other workload fits its TPU topology
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.slicegate.chart: |
    enabled: true
    monitor: true
    settingsWith: {job-key: {jobKey: true}}
    gets: new and changed workloads of every kind but Ray's that ask for TPUs
    note: It starts in monitor mode, so that an upgrade denies nothing new. Set protect to enforce it.
  io.slicegate.webhook: |
    # An outage must not stop every Job and Deployment of the cluster.
    failurePolicy: Ignore
    # What a JobSet, a LeaderWorkerSet or KubeRay makes is checked through its owner.
    objectSelector:
      matchExpressions:
        - {key: jobset.sigs.k8s.io/job-key, operator: DoesNotExist}
        - {key: leaderworkerset.sigs.k8s.io/template-revision-hash, operator: DoesNotExist}
        - {key: ray.io/cluster, operator: DoesNotExist}
    # An object that asks for no TPU never waits for the webhook. A claim shows that it is for
    # TPUs only by the nodes that its pod selects.
    matchConditions:
      - name: uses-tpus
        expression: >-
          request.kind.kind == 'PathwaysJob' || (request.kind.kind == 'TrainJob' ?
          ['limits', 'requests'].exists(side, has(object.spec.trainer) &&
          has(object.spec.trainer.resourcesPerNode) && side in object.spec.trainer.resourcesPerNode &&
          'google.com/tpu' in object.spec.trainer.resourcesPerNode[side]) :
          (request.kind.kind == 'Pod' ? [object].filter(pod, !has(pod.metadata.ownerReferences)) :
          request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template] :
          request.kind.kind == 'JobSet' ? object.spec.replicatedJobs.map(job, job.template.spec.template) :
          request.kind.kind == 'LeaderWorkerSet' ? ['leaderTemplate', 'workerTemplate'].map(key,
          key in object.spec.leaderWorkerTemplate, object.spec.leaderWorkerTemplate[key]) :
          [object.spec.template]).exists(pod, pod.spec.containers.exists(c, has(c.resources) && (
          has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
          has(c.resources.requests) && 'google.com/tpu' in c.resources.requests)) ||
          has(pod.spec.resourceClaims) && has(pod.spec.nodeSelector) &&
          pod.spec.nodeSelector.exists(key, key.contains('tpu'))))
