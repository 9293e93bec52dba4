# The scenario enables every policy beside these.
webhook:
  timeoutSeconds: 30
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: slicegate-e2e-jobs}
policies:
  task-group: {settings: {mode: gates}}
  tpu-limits: {settings: {rules: [{namespaces: [slicegate-e2e-jobs], maxChips: 100000}]}}
  workload-topology: {mode: protect}
provisioner:
  enabled: true
  # On a busy machine, an emulated node can stall for longer than the default Lease.
  extraArgs: &patient [--leader-elect-lease-duration=180s, --leader-elect-renew-deadline=120s]
  env:
    # With these, it asks no cloud and no metadata server.
    PROVIDER: mock
    GCP_PROJECT_ID: example
    GCP_CLUSTER: e2e
    GCP_CLUSTER_LOCATION: us-east5
    GCP_ZONE: us-east5-b
    POLL_INTERVAL: 1s
    GC_INTERVAL: 2s
    NODEPOOL_DELETION_DELAY: 2s
    NODE_MIN_LIFESPAN: 1s
taskGroups: {enabled: true, mode: gates, extraArgs: *patient}
monitoring: {serviceMonitor: true, prometheusRule: true}
networkPolicy:
  enabled: true
  # Where the API server calls from is not known of any cluster.
  apiServer: [{ipBlock: {cidr: 0.0.0.0/0}}, {namespaceSelector: {}}]
