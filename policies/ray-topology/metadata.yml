protocolVersion: v1
executionMode: kubewarden-wapc
mutating: false
backgroundAudit: true
rules:
  - apiGroups: [ray.io]
    apiVersions: [v1, v1alpha1]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    operations: [CREATE, UPDATE]
contextAwareResources:
  - { apiVersion: cloud.google.com/v1, kind: ComputeClass }
  - { apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor }
  - { apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta1, kind: ClusterQueue }
  - { apiVersion: kueue.x-k8s.io/v1beta1, kind: ResourceFlavor }
hostCapabilities:
  - kubernetes/get_resource
annotations:
  io.artifacthub.displayName: Ray TPU topology
  io.artifacthub.resources: RayCluster, RayJob, RayService, RayCronJob
  io.artifacthub.keywords: tpu, ray, kuberay, gke
  io.kubewarden.policy.title: ray-topology
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Checks that a Ray resource's worker groups fit their TPU topology
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.kubewarden.policy.severity: high
  io.slicegate.audited-resources: "[rayclusters]"
  io.slicegate.chart: |
    enabled: true
    gets: new and changed RayClusters, RayJobs, RayServices and RayCronJobs
  io.slicegate.webhook: |
    # An outage must not stop every Ray resource from being scaled or finalized.
    failurePolicy: Ignore
