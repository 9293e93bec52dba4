# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-job-key
displayName: JobSet TPU job key
createdAt: "2026-12-25T12:24:14Z"
description: Ties each JobSet TPU Job to a node pool of its own
license: Apache-2.0
keywords:
- tpu
- jobset
- gke
- node pools
containersImages:
- name: policy
  image: ${REGISTRY}/job-key:v0.1.0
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
  kubewarden/resources: Job
