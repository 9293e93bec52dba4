# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-tpu-limits
displayName: TPU limits
createdAt: "2026-12-26T09:47:46Z"
description: Limits the accelerators, chips and capacity of a TPU workload, by namespace
license: Apache-2.0
keywords:
- tpu
- limits
- gke
- spot
containersImages:
- name: policy
  image: ${REGISTRY}/tpu-limits:v0.1.0
annotations:
  kubewarden/mutation: "false"
  kubewarden/rules: |
    - apiGroups:
      - ""
      apiVersions:
      - v1
      resources:
      - pods
      - replicationcontrollers
      - replicationcontrollers/scale
      operations:
      - CREATE
      - UPDATE
    - apiGroups:
      - apps
      apiVersions:
      - v1
      resources:
      - daemonsets
      - deployments
      - deployments/scale
      - replicasets
      - replicasets/scale
      - statefulsets
      - statefulsets/scale
      operations:
      - CREATE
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
      - leaderworkersets/scale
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
      - ray.io
      apiVersions:
      - v1
      - v1alpha1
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
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
    - apiGroups:
      - serving.kserve.io
      apiVersions:
      - v1alpha2
      - v1alpha1
      resources:
      - llminferenceservices
      operations:
      - CREATE
      - UPDATE
  kubewarden/resources: JobSet, LeaderWorkerSet, RayCluster, Job, StatefulSet, Deployment, Pod
  kubewarden/contextAwareResources: |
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
