# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-workload-topology
displayName: TPU workload topology
createdAt: "2026-12-26T09:16:50Z"
description: >-
  Checks that a Job, JobSet, LeaderWorkerSet or other workload fits its TPU
  topology
license: Apache-2.0
keywords:
- tpu
- jobset
- leaderworkerset
- gke
containersImages:
- name: policy
  image: ${REGISTRY}/workload-topology:v0.1.0
annotations:
  kubewarden/mutation: "false"
  kubewarden/rules: |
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
      - v1
      resources:
      - leaderworkersets/scale
      operations:
      - UPDATE
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      - v1beta1
      resources:
      - resourceflavors
      operations:
      - CREATE
      - UPDATE
  kubewarden/resources: >-
    Job, CronJob, JobSet, LeaderWorkerSet, StatefulSet, Deployment, Pod,
    PathwaysJob, TrainJob, LLMInferenceService
  kubewarden/contextAwareResources: |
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
