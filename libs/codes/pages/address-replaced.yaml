summary: tpu-pod replaced a hostname or subdomain that the pod came with.
meaning: |
  The hosts of a slice find each other as <group>-<replica>-<host>.<cluster>-headless. So tpu-pod
  sets spec.hostname and spec.subdomain on each, and a value of yours is lost. Remove it from the
  template.
base: ray-worker
wrong:
  set:
    spec: {subdomain: workers}
