# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-ray-topology
displayName: Ray TPU topology
createdAt: "2026-12-25T12:24:14Z"
description: Checks that a Ray resource's worker groups fit their TPU topology
license: Apache-2.0
keywords:
- tpu
- ray
- kuberay
- gke
containersImages:
- name: policy
  image: ${REGISTRY}/ray-topology:v0.1.0
annotations:
  kubewarden/mutation: "false"
  kubewarden/rules: |
    - apiGroups:
      - ray.io
      apiVersions:
      - v1
      - v1alpha1
      resources:
      - rayclusters
      - rayjobs
      - rayservices
      - raycronjobs
      operations:
      - CREATE
      - UPDATE
  kubewarden/resources: RayCluster, RayJob, RayService, RayCronJob
  kubewarden/contextAwareResources: |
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
