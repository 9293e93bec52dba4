tpu-limits:
  rules:
    - name: small experiments
      namespaces: ["dev-*"]
      accelerators: [tpu7x]
      maxChips: 8
      capacity: [spot]
    - maxChips: 64
workload-topology:
  jobKey: true
