protocolVersion: v1
executionMode: kubewarden-wapc
mutating: true
backgroundAudit: false
rules:
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
  - apiGroups: [jobset.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [jobsets]
    operations: [CREATE]
contextAwareResources:
  - {apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet}
  - {apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet}
hostCapabilities:
  - kubernetes/get_resource
annotations:
  io.artifacthub.displayName: TPU Slice selector
  io.artifacthub.resources: JobSet, Job, Pod
  io.artifacthub.keywords: tpu, jobset, leaderworkerset, gke, slices
  io.kubewarden.policy.title: slice-selector
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Sends the pods of a JobSet or a LeaderWorkerSet to their Slices
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.slicegate.chart: |
    gets: new `sync` JobSets, and the Jobs and pods that ask for a Slice's selector
    note: Enable it only with the provisioner's ENABLE_SLICE_CONTROLLER. Without it, no Slice is made.
  io.slicegate.webhook: |
    # Other objects, and other updates of a Job, never wait for the webhook.
    matchConditions:
      - name: asks-for-a-slice
        expression: >-
          has(object.metadata.labels) && object.metadata.labels.exists(key,
          request.kind.kind == 'JobSet' ?
          key == 'tpu-provisioner.cloud.google.com/slice-autoprovisioning' && object.metadata.labels[key] == 'sync' :
          key == 'tpu-provisioner.cloud.google.com/inject-slice-selector' && object.metadata.labels[key] == 'true')
      - name: is-new-or-resumed
        expression: >-
          request.operation == 'CREATE' || has(oldObject.spec.suspend) && oldObject.spec.suspend &&
          !(has(object.spec.suspend) && object.spec.suspend)
