# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-task-group
displayName: Kuscia task group
createdAt: "2026-12-25T12:47:13Z"
description: Checks and completes Kuscia TaskResourceGroups, and gates their pods
license: Apache-2.0
keywords:
- kuscia
- gang scheduling
- scheduling gates
containersImages:
- name: policy
  image: ${REGISTRY}/task-group:v0.1.0
annotations:
  kubewarden/mutation: "true"
  kubewarden/rules: |
    - apiGroups:
      - kuscia.secretflow
      apiVersions:
      - v1alpha1
      resources:
      - taskresourcegroups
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
  kubewarden/resources: TaskResourceGroup, Pod
