# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-tpu-pod
displayName: Ray TPU pods
createdAt: "2026-12-25T12:24:14Z"
description: Gives each Ray TPU pod its worker ID, peers and placement
license: Apache-2.0
keywords:
- tpu
- ray
- kuberay
- gke
containersImages:
- name: policy
  image: ${REGISTRY}/tpu-pod:v0.1.0
annotations:
  kubewarden/mutation: "true"
  kubewarden/rules: |
    - apiGroups:
      - ""
      apiVersions:
      - v1
      resources:
      - pods
      operations:
      - CREATE
  kubewarden/resources: Pod
  kubewarden/contextAwareResources: |
    - apiVersion: v1
      kind: Pod
    - apiVersion: v1
      kind: Service
    - apiVersion: v1
      kind: Node
    - apiVersion: ray.io/v1
      kind: RayCluster
    - apiVersion: cloud.google.com/v1
      kind: ComputeClass
