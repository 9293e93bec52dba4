# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-slice-selector
displayName: TPU Slice selector
createdAt: "2026-12-31T14:21:19Z"
description: Sends the pods of a JobSet or a LeaderWorkerSet to their Slices
license: Apache-2.0
keywords:
- tpu
- jobset
- leaderworkerset
- gke
- slices
containersImages:
- name: policy
  image: ${REGISTRY}/slice-selector:v0.1.0
annotations:
  kubewarden/mutation: "true"
  kubewarden/rules: |
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    - apiGroups:
      - ""
      apiVersions:
      - v1
      resources:
      - pods
      operations:
      - CREATE
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
  kubewarden/resources: JobSet, Job, Pod
  kubewarden/contextAwareResources: |
    - apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
    - apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
