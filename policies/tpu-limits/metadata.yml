protocolVersion: v1
executionMode: kubewarden-wapc
mutating: false
backgroundAudit: true
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods, replicationcontrollers, replicationcontrollers/scale]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources:
      - daemonsets
      - deployments
      - deployments/scale
      - replicasets
      - replicasets/scale
      - statefulsets
      - statefulsets/scale
    operations: [CREATE, UPDATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [cronjobs, jobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [jobset.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [jobsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [leaderworkerset.x-k8s.io]
    apiVersions: [v1]
    resources: [leaderworkersets, leaderworkersets/scale]
    operations: [CREATE, UPDATE]
  - apiGroups: [pathways-job.pathways.domain]
    apiVersions: [v1]
    resources: [pathwaysjobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [ray.io]
    apiVersions: [v1, v1alpha1]
    resources: [rayclusters, raycronjobs, rayjobs, rayservices]
    operations: [CREATE, UPDATE]
  - apiGroups: [trainer.kubeflow.org]
    apiVersions: [v1alpha1]
    resources: [trainjobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [serving.kserve.io]
    apiVersions: [v1alpha2, v1alpha1]
    resources: [llminferenceservices]
    operations: [CREATE, UPDATE]
contextAwareResources:
  - {apiVersion: apps/v1, kind: DaemonSet}
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: ReplicaSet}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: batch/v1, kind: CronJob}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet}
  - {apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet}
  - {apiVersion: pathways-job.pathways.domain/v1, kind: PathwaysJob}
  - {apiVersion: ray.io/v1, kind: RayCluster}
  - {apiVersion: ray.io/v1, kind: RayCronJob}
  - {apiVersion: ray.io/v1, kind: RayJob}
  - {apiVersion: ray.io/v1, kind: RayService}
  - {apiVersion: resource.k8s.io/v1, kind: ResourceClaim}
  - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate}
  - {apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaim}
  - {apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaimTemplate}
  - {apiVersion: resource.k8s.io/v1beta2, kind: ResourceClaim}
  - {apiVersion: resource.k8s.io/v1beta2, kind: ResourceClaimTemplate}
  - {apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceService}
  - {apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceService}
  - {apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceServiceConfig}
  - {apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceServiceConfig}
  - {apiVersion: trainer.kubeflow.org/v1alpha1, kind: ClusterTrainingRuntime}
  - {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainingRuntime}
  - {apiVersion: v1, kind: Pod}
  - {apiVersion: v1, kind: ReplicationController}
hostCapabilities:
  - kubernetes/can_i
  - kubernetes/get_resource
annotations:
  io.artifacthub.displayName: TPU limits
  io.artifacthub.resources: JobSet, LeaderWorkerSet, RayCluster, Job, StatefulSet, Deployment, Pod
  io.artifacthub.keywords: tpu, limits, gke, spot
  io.kubewarden.policy.title: tpu-limits
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Limits the accelerators, chips and capacity of a TPU workload, by namespace
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.kubewarden.policy.severity: medium
  io.slicegate.audited-resources: "[jobsets, rayclusters]"
  io.slicegate.webhook: |
    # The API server keeps from the policy what it can tell needs no TPUs.
    matchConditions:
      - name: may-ask-for-tpus
        expression: >-
          (request.kind.kind == 'Pod' ? [object.spec] :
          request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template.spec] :
          has(object.spec) && has(object.spec.template) && has(object.spec.template.spec) ?
          [object.spec.template.spec] : []).all(pod, has(pod.resourceClaims) ||
          has(pod.affinity) && has(pod.affinity.podAntiAffinity) ||
          (pod.containers + (has(pod.initContainers) ? pod.initContainers : [])).exists(each,
          has(each.resources) && has(each.resources.limits) &&
          'google.com/tpu' in each.resources.limits))
      - name: is-no-scale-down
        expression: >-
          request.kind.kind != 'Scale' || has(object.spec.replicas) &&
          (!has(oldObject.spec.replicas) || object.spec.replicas > oldObject.spec.replicas)
    # A new spec in which some template shows that it is for TPUs. A Scale does not.
    failClosedIf: >-
      has(object.spec) &&
      (request.operation == 'CREATE' || !has(oldObject.spec) || object.spec != oldObject.spec) &&
      (request.kind.kind == 'PathwaysJob' ||
      [object.spec].map(s, has(s.jobTemplate) ? s.jobTemplate : s).map(s,
      has(s.rayClusterSpec) ? s.rayClusterSpec : has(s.rayClusterConfig) ? s.rayClusterConfig :
      has(s.leaderWorkerTemplate) ? s.leaderWorkerTemplate : has(s.spec) ? s.spec : s).exists(s,
      has(s.trainer) && has(s.trainer.resourcesPerNode) && ['limits', 'requests'].exists(side,
      side in s.trainer.resourcesPerNode && 'google.com/tpu' in s.trainer.resourcesPerNode[side]) ||
      ([s] + ['headGroupSpec', 'prefill'].map(key, key in s, s[key]) +
      (has(s.workerGroupSpecs) ? s.workerGroupSpecs : []) + (has(s.replicatedJobs) ?
      s.replicatedJobs.map(job, has(job.template) && has(job.template.spec), job.template.spec) :
      [])).exists(holder, ([holder] +
      ['template', 'leaderTemplate', 'workerTemplate', 'worker'].map(key, key in holder, holder[key])
      ).map(pod, has(pod.spec) ? pod.spec : pod).exists(pod,
      ['containers', 'initContainers'].exists(list, list in pod && pod[list].exists(c,
      has(c.resources) && ['limits', 'requests'].exists(side,
      side in c.resources && 'google.com/tpu' in c.resources[side]))) ||
      has(pod.resourceClaims) && has(pod.nodeSelector) &&
      pod.nodeSelector.exists(key, key.contains('tpu'))))))
  io.slicegate.chart: |
    gets: TPU workloads of every kind, and requests to scale up, in the namespaces of its rules
    refused: new and changed specs that show TPUs
    note: Your own limits on one workload. It needs settings.rules.
