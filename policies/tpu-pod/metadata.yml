protocolVersion: v1
executionMode: kubewarden-wapc
mutating: true
backgroundAudit: false
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
contextAwareResources:
  - { apiVersion: v1, kind: Pod }
  - { apiVersion: v1, kind: Service }
  - { apiVersion: v1, kind: Node }
  - { apiVersion: ray.io/v1, kind: RayCluster }
  - { apiVersion: cloud.google.com/v1, kind: ComputeClass }
hostCapabilities:
  - kubernetes/get_resource
  - kubernetes/list_resources_all
  - kubernetes/list_resources_by_namespace
annotations:
  io.artifacthub.displayName: Ray TPU pods
  io.artifacthub.resources: Pod
  io.artifacthub.keywords: tpu, ray, kuberay, gke
  io.kubewarden.policy.title: tpu-pod
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Gives each Ray TPU pod its worker ID, peers and placement
  io.kubewarden.policy.author: The slicegate maintainers
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: ML workloads
  # All that slicegate's host has to watch and keep for this policy's lists. The order of `keep`
  # is that of the fields of `Row`, in src/slot/listed/wire.rs.
  io.slicegate.views: >-
    [{"apiVersion": "v1", "kind": "Pod", "labelSelector": "ray.io/cluster,ray.io/group",
    "fieldSelector": "status.phase!=Failed,status.phase!=Succeeded",
    "runs": {"counters": ["replicaIndex", "ray.io/worker-group-replica-index"],
    "requires": "slicegate.io/host", "ignore": ["/metadata/name", "/spec/hostname"]},
    "rows": true, "keep": [
    "/metadata/name", "/metadata/deletionTimestamp", "/metadata/ownerReferences/uid",
    "/metadata/labels/ray.io~1cluster", "/metadata/labels/ray.io~1group",
    "/metadata/labels/replicaIndex", "/metadata/labels/slicegate.io~1host",
    "/metadata/labels/ray.io~1worker-group-replica-index",
    "/metadata/labels/ray.io~1replica-host-index", "/spec/hostname",
    "/metadata/annotations/slicegate.io~1shape",
    "/metadata/annotations/cloud.google.com~1gke-tpu-slice-topology",
    "/metadata/annotations/slicegate.io~1hosts",
    "/spec/nodeSelector/cloud.google.com~1gke-tpu-accelerator",
    "/spec/nodeSelector/cloud.google.com~1gke-tpu-topology",
    "/spec/containers/resources/limits/google.com~1tpu"]}]
  io.slicegate.chart: |
    enabled: true
    gets: new pods that have the label `ray.io/is-ray-node` and ask for `google.com/tpu`
    verbs: {Pod: [get, list, watch], Node: [list]}
  io.slicegate.webhook: |
    # A later webhook, such as the Go one, may overwrite a part of the pod's slot.
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - {key: ray.io/is-ray-node, operator: Exists}
    # Ray's other pods never wait for the webhook.
    matchConditions:
      - name: uses-tpus
        expression: >-
          has(object.spec.containers) && object.spec.containers.exists(c, has(c.resources) && (
          has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
          has(c.resources.requests) && 'google.com/tpu' in c.resources.requests))
