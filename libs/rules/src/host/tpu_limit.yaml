summary: The request for TPUs is not their limit.
meaning: |
  Kubernetes refuses a pod whose request for a device differs from its limit, or has no limit. A
  limit alone is enough.
base: jobset
wrong:
  set: {resources: {limits: null, requests: {google.com/tpu: 4}}}
