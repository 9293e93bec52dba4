# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
version: "0.1.0"
name: slicegate-katib-sidecar
displayName: Katib metrics collector
createdAt: "2026-12-25T12:47:13Z"
description: Adds the metrics collector to the pods of Katib trials
license: Apache-2.0
keywords:
- katib
- kubeflow
- sidecar
- hyperparameter tuning
containersImages:
- name: policy
  image: ${REGISTRY}/katib-sidecar:v0.1.0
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
      kind: ConfigMap
    - apiVersion: argoproj.io/v1alpha1
      kind: Workflow
    - apiVersion: batch/v1
      kind: Job
    - apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
    - apiVersion: kubeflow.org/v1
      kind: MPIJob
    - apiVersion: kubeflow.org/v1
      kind: PyTorchJob
    - apiVersion: kubeflow.org/v1
      kind: TFJob
    - apiVersion: kubeflow.org/v1
      kind: XGBoostJob
    - apiVersion: kubeflow.org/v1beta1
      kind: Suggestion
    - apiVersion: kubeflow.org/v1beta1
      kind: Trial
    - apiVersion: kubeflow.org/v2beta1
      kind: MPIJob
    - apiVersion: tekton.dev/v1
      kind: PipelineRun
    - apiVersion: tekton.dev/v1
      kind: TaskRun
    - apiVersion: tekton.dev/v1beta1
      kind: PipelineRun
    - apiVersion: tekton.dev/v1beta1
      kind: TaskRun
    - apiVersion: trainer.kubeflow.org/v1alpha1
      kind: TrainJob
