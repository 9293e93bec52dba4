# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
job-key:
  module: registry://${REGISTRY}/job-key:v0.1.0
  allowedToMutate: true
  timeoutEvalSeconds: 8
  contextAwareResources: []
  hostCapabilities: []
  settings: {}
ray-topology:
  module: registry://${REGISTRY}/ray-topology:v0.1.0
  allowedToMutate: false
  timeoutEvalSeconds: 8
  contextAwareResources: []
  hostCapabilities: []
  settings: {}
tpu-pod:
  module: registry://${REGISTRY}/tpu-pod:v0.1.0
  allowedToMutate: true
  timeoutEvalSeconds: 8
  contextAwareResources:
  - apiVersion: v1
    kind: Pod
  - apiVersion: v1
    kind: Service
  - apiVersion: ray.io/v1
    kind: RayCluster
  hostCapabilities:
  - kubernetes/get_resource
  - kubernetes/list_resources_by_namespace
  settings: {}
