# Without KubeRay's index labels, so the webhook has to find a free slot in the cluster.
---
apiVersion: v1
kind: Pod
metadata:
  generateName: ray-tpu-worker-
  labels:
    app.kubernetes.io/name: kuberay
    ray.io/is-ray-node: "yes"
    ray.io/node-type: worker
    ray.io/cluster: ray
    ray.io/group: tpu
  ownerReferences:
    - {apiVersion: ray.io/v1, kind: RayCluster, name: ray, uid: OWNER, controller: true}
spec:
  schedulingGates: [{name: slicegate.io/e2e}]
  nodeSelector:
    cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
    cloud.google.com/gke-tpu-topology: 4x4
  containers:
    - {name: worker, image: localhost/none, resources: {limits: {google.com/tpu: 4}}}
