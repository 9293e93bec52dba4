protocolVersion: v1
executionMode: kubewarden-wapc
mutating: true
backgroundAudit: false
rules:
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs]
    operations: [CREATE, UPDATE]
annotations:
  io.artifacthub.displayName: JobSet TPU job key
  io.artifacthub.resources: Job
  io.artifacthub.keywords: tpu, jobset, gke, node pools
  io.kubewarden.policy.title: job-key
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Ties each JobSet TPU Job to a node pool of its own
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  io.slicegate.chart: |
    gets: new and resumed Jobs of a JobSet
    refused: Jobs that ask for TPUs
    note: Enable it only with a provisioner. Without one, no node has the key and the pods stay Pending.
  io.slicegate.webhook: |
    objectSelector:
      matchExpressions:
        - {key: jobset.sigs.k8s.io/job-key, operator: Exists}
        - key: tpu-provisioner.cloud.google.com/disable-autoprovisioning
          operator: NotIn
          values: ["true"]
    # Other updates of a Job never wait for the webhook.
    matchConditions:
      - name: is-new-or-resumed
        expression: >-
          request.operation == 'CREATE' || has(oldObject.spec.suspend) && oldObject.spec.suspend &&
          !(has(object.spec.suspend) && object.spec.suspend)
    failClosedIf: >-
      has(object.spec.template.spec.containers) && object.spec.template.spec.containers.exists(c,
      has(c.resources) && (has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
      has(c.resources.requests) && 'google.com/tpu' in c.resources.requests))
