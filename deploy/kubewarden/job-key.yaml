# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: slicegate-job-key
  labels:
    app.kubernetes.io/part-of: slicegate
  annotations:
    io.kubewarden.policy.category: ML workloads
spec:
  module: registry://${REGISTRY}/job-key:v0.1.0
  mode: protect
  mutating: true
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  timeoutEvalSeconds: 8
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    resources:
    - jobs
    operations:
    - CREATE
    - UPDATE
  objectSelector:
    matchExpressions:
    - key: jobset.sigs.k8s.io/job-key
      operator: Exists
    - key: tpu-provisioner.cloud.google.com/disable-autoprovisioning
      operator: NotIn
      values:
      - "true"
  matchConditions:
  - name: is-new-or-resumed
    expression: >-
      request.operation == 'CREATE' || has(oldObject.spec.suspend) &&
      oldObject.spec.suspend && !(has(object.spec.suspend) && object.spec.suspend)
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
  settings: {}
