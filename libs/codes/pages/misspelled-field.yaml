summary: A key is a near miss of a real one.
meaning: |
  Kubernetes drops the field or refuses the object, and the policies take the real field for absent.
  So the workload gets a default that you did not mean, or a finding about something else. The keys
  of TPU selectors, resources and annotations are checked too. A key that is like no known one may
  be new, and gets no warning.

  Only the command line and the playground see this: the API server drops unknown fields before it
  calls a webhook.
base: raycluster
wrong:
  set: {workerGroupSpecs.0: {replicas: null, replica: 3}}
right:
  set: {replicas: 3}
