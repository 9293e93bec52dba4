protocolVersion: v1
executionMode: kubewarden-wapc
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
mutating: true
backgroundAudit: false
contextAwareResources:
  - {apiVersion: v1, kind: ConfigMap}
  - {apiVersion: argoproj.io/v1alpha1, kind: Workflow}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet}
  - {apiVersion: kubeflow.org/v1, kind: MPIJob}
  - {apiVersion: kubeflow.org/v1, kind: PyTorchJob}
  - {apiVersion: kubeflow.org/v1, kind: TFJob}
  - {apiVersion: kubeflow.org/v1, kind: XGBoostJob}
  - {apiVersion: kubeflow.org/v1beta1, kind: Suggestion}
  - {apiVersion: kubeflow.org/v1beta1, kind: Trial}
  - {apiVersion: kubeflow.org/v2beta1, kind: MPIJob}
  - {apiVersion: tekton.dev/v1, kind: PipelineRun}
  - {apiVersion: tekton.dev/v1, kind: TaskRun}
  - {apiVersion: tekton.dev/v1beta1, kind: PipelineRun}
  - {apiVersion: tekton.dev/v1beta1, kind: TaskRun}
  - {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob}
hostCapabilities:
  - kubernetes/get_resource
  - oci/v1/oci_manifest_config
annotations:
  io.kubewarden.policy.title: katib-sidecar
  io.kubewarden.policy.description: Adds the metrics collector to the pods of Katib trials
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.artifacthub.displayName: Katib metrics collector
  io.artifacthub.resources: Pod
  io.artifacthub.keywords: katib, kubeflow, sidecar, hyperparameter tuning
  io.slicegate.chart: |
    gets: new pods of a Katib trial
    refused: pods of a Job or of a custom kind
    note: Remove Katib's own pod webhook first; see the policy's README.
    unlessSetting: {ConfigMap: collectors}
  io.slicegate.webhook: |
    namespaceSelector:
      matchExpressions:
        - {key: katib.kubeflow.org/metrics-collector-injection, operator: In, values: [enabled]}
    # A pod without owners is no trial's, and never waits for the webhook.
    matchConditions:
      - {name: has-owners, expression: has(object.metadata.ownerReferences)}
    # The pods of a Deployment, a StatefulSet or a DaemonSet never end, as a trial must.
    failClosedIf: >-
      has(object.metadata.ownerReferences) &&
      object.metadata.ownerReferences.exists(owner, !(owner.apiVersion in ['v1', 'apps/v1']))
  io.slicegate.readable-names: "ConfigMap: [katib-config]"
