image: {repository: registry.example/slicegate, tag: stored, pullPolicy: Always}
imagePullSecrets: [{name: registry}]
fullnameOverride: gate
podSecurityContext: {runAsUser: 1000}
securityContext: {runAsGroup: 1000}
webhook:
  replicas: 3
  port: 8443
  metricsPort: 9090
  namespaceSelector: {matchLabels: {tpu: "true"}}
  timeoutSeconds: 5
  podDisruptionBudget: {enabled: true, maxUnavailable: 50%}
  resources: {requests: {cpu: "1", memory: 512Mi}, limits: {memory: 2Gi}}
  priorityClassName: system-cluster-critical
  nodeSelector: {pool: system}
  tolerations: [{key: system, operator: Exists}]
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
  podAnnotations: {note: a}
  podLabels: {team: platform}
  extraArgs: [--v=1]
  extraEnv: [{name: RUST_LOG, value: info}]
  extraVolumes: [{name: modules, configMap: {name: modules}}]
  extraVolumeMounts: [{name: modules, mountPath: /modules}]
certificates:
  source: cert-manager
  issuerRef: {kind: ClusterIssuer, name: company}
monitoring: {serviceMonitor: true, prometheusRule: true, labels: {release: prometheus}}
policies:
  tpu-pod: {settings: {lookup: fence}, reinvocationPolicy: IfNeeded, timeoutSeconds: 20}
  ray-topology: {mode: monitor}
  job-key: {enabled: true, failurePolicy: Ignore, settings: {forceOnDemand: true}}
  katib-sidecar: {enabled: true}
  task-group: {enabled: true, settings: {mode: gates}}
  team-label:
    enabled: true
    module: /modules/team-label.wasm
    mutating: false
    contextAwareResources: [{apiVersion: v1, kind: Namespace}]
    rbac: [{apiGroups: [""], resources: [namespaces], verbs: [get]}]
    objectSelector: {matchLabels: {checked: "true"}}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
provisioner:
  enabled: true
  env: {GCP_ZONE: us-east5-b, DRY_RUN: true, MAX_NODE_POOLS: 8}
  serviceAccountAnnotations: {iam.gke.io/gcp-service-account: pools@example.iam.gserviceaccount.com}
  replicas: 2
  priorityClassName: high
  nodeSelector: {pool: system}
  extraArgs: [--zap-encoder=json]
taskGroups: {enabled: true, mode: gates, installCRDs: true, replicas: 2, podLabels: {team: platform}}
