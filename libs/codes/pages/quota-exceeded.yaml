summary: A ResourceQuota has no room for the slice's missing pods.
meaning: |
  The API server refuses them, and the pods that exist wait for them. Deleting those does not help.
  Raise the quota or end other work in the namespace, and the controller creates the rest.
command: doctor
base:
  - jobset
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: chips}
    spec: {hard: {requests.google.com/tpu: 32}}
    status: {used: {requests.google.com/tpu: 16}}
wrong:
  set:
    hard: {requests.google.com/tpu: 16}
