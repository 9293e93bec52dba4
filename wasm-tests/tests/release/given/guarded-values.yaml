image: {tag: stored}
networkPolicy:
  enabled: true
  apiServer: [{ipBlock: {cidr: 172.16.0.0/28}}]
  monitoring: [{namespaceSelector: {matchLabels: {role: monitoring}}}]
policies:
  job-key: {enabled: true}
  workload-topology: {mode: protect}
  tpu-limits:
    enabled: true
    settings: {rules: [{namespaces: ["dev-*"], maxChips: 32}]}
