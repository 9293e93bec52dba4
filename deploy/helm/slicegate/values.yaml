# One image holds all three binaries. `scripts/image --push` builds it and pushes it.
image:
  repository: slicegate
  # The chart's appVersion if empty.
  tag: ""
  # "sha256:...". Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces the prefix of every object's name.
fullnameOverride: ""

# For every pod and container of the chart. They meet the "restricted" Pod Security Standard.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# `slicegate serve`. It is left out when no policy is enabled.
webhook:
  replicas: 2
  # On a private GKE cluster, the control plane may reach only ports 443 and 10250 by default.
  port: 10250
  metricsPort: 8080
  # For every policy that names no selector of its own.
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: [kube-system, kube-node-lease]
  timeoutSeconds: 10
  # The signatures that each module from a registry must have, in Kubewarden's format.
  verificationConfig: {}
  # The text of a trusted_root.json, for keyless signatures from a Sigstore of your own.
  sigstoreTrustConfig: ""
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  resources:
    requests: {cpu: 200m, memory: 256Mi}
    limits: {memory: 1Gi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  podLabels: {}
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

certificates:
  # self-signed: the server makes a certificate in the cluster. For that it may write one Secret
  #   and its own two webhook configurations.
  # cert-manager: a Certificate, from `issuerRef`.
  # secret: your own Secret of type kubernetes.io/tls, with `secretName` and `caBundle`.
  source: self-signed
  # For cert-manager. If empty, the chart makes an authority of its own.
  issuerRef: {}
  secretName: ""
  # The authority's certificate, as PEM.
  caBundle: ""
  # As PEM. If set, only a client with a certificate from one of these authorities may send reviews.
  # The API server must first be given one: see docs/install.md.
  clientCABundle: ""

monitoring:
  # Each needs the Prometheus Operator's CRDs, and covers the webhook, watch and each enabled controller.
  # The rules are those of alerts.yaml.
  serviceMonitor: false
  prometheusRule: false
  # Put on both, for your Prometheus to select.
  labels: {}
  # With `watch`: dashboard.json, in a ConfigMap that Grafana's sidecar finds.
  dashboard: false

# Limits who can connect to the chart's pods. Both lists are `from` peers of a NetworkPolicy.
networkPolicy:
  enabled: false
  # Who may call the webhook. Required, as it differs between clusters: see docs/install.md.
  apiServer: []
  # Who may read metrics: here, any pod of the cluster. If empty, nobody.
  monitoring:
    - namespaceSelector: {}

# Each enabled block is one entry of the server's config, one webhook, and its share of the role.
#   enabled
#   mutating              whether the policy edits objects
#   mode                  protect (default), or monitor, which only warns and counts
#   module                a built-in name (default: the block's), a path or a registry:// URI
#   settings              see the policy's README
#   settingsWith          by the name of another policy, settings that apply while that one is
#                         enabled in protect mode; those in `settings` win
#   contextAwareResources, hostCapabilities
#                         default: those in the module's metadata, unless it is pulled by a tag
#   rbac                  ClusterRole rules for the context that it reads; a rule with
#                         `unlessSetting: NAME` is left out when that setting is given
#   failurePolicy         default Fail; always Ignore in monitor mode
#   failClosedIf          CEL, as in a match condition. With Fail, an outage refuses only the
#                         requests for which it holds
#   rules, objectSelector, namespaceSelector, matchConditions, timeoutSeconds, reinvocationPolicy
#                         as in a webhook configuration
# <built-ins>
# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
policies:
  # Enable it only with a provisioner. Without one, no node has the key and the pods stay Pending.
  job-key:
    enabled: false
    mutating: true
    settings: {}
    rules:
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    objectSelector:
      matchExpressions:
        - {key: jobset.sigs.k8s.io/job-key, operator: Exists}
        - key: tpu-provisioner.cloud.google.com/disable-autoprovisioning
          operator: NotIn
          values: ["true"]
    # Other updates of a Job never wait for the webhook.
    matchConditions:
      - name: is-new-or-resumed
        expression: >-
          request.operation == 'CREATE' || has(oldObject.spec.suspend) && oldObject.spec.suspend &&
          !(has(object.spec.suspend) && object.spec.suspend)
    failClosedIf: >-
      has(object.spec.template.spec.containers) && object.spec.template.spec.containers.exists(c,
      has(c.resources) && (has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
      has(c.resources.requests) && 'google.com/tpu' in c.resources.requests))

  # Remove Katib's own pod webhook first; see the policy's README.
  katib-sidecar:
    enabled: false
    mutating: true
    settings: {}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: katib.kubeflow.org/metrics-collector-injection, operator: In, values: [enabled]}
    # A pod without owners is no trial's, and never waits for the webhook.
    matchConditions:
      - {name: has-owners, expression: has(object.metadata.ownerReferences)}
    # The pods of a Deployment, a StatefulSet or a DaemonSet never end, as a trial must.
    failClosedIf: >-
      has(object.metadata.ownerReferences) &&
      object.metadata.ownerReferences.exists(owner, !(owner.apiVersion in ['v1', 'apps/v1']))
    rbac:
      - apiGroups: [argoproj.io]
        resources: [workflows]
        verbs: [get]
      - apiGroups: [batch]
        resources: [jobs]
        verbs: [get]
      - apiGroups: [jobset.x-k8s.io]
        resources: [jobsets]
        verbs: [get]
      - apiGroups: [kubeflow.org]
        resources: [mpijobs, pytorchjobs, suggestions, tfjobs, trials, xgboostjobs]
        verbs: [get]
      - apiGroups: [tekton.dev]
        resources: [pipelineruns, taskruns]
        verbs: [get]
      - apiGroups: [trainer.kubeflow.org]
        resources: [trainjobs]
        verbs: [get]
      - apiGroups: [""]
        resources: [configmaps]
        verbs: [get]
        resourceNames: [katib-config]
        unlessSetting: collectors

  ray-topology:
    enabled: true
    mutating: false
    settings: {}
    rules:
      - apiGroups: [ray.io]
        apiVersions: [v1, v1alpha1]
        resources: [rayclusters, rayjobs, rayservices, raycronjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    # An outage must not stop every Ray resource from being scaled or finalized.
    failurePolicy: Ignore
    rbac:
      - apiGroups: [cloud.google.com]
        resources: [computeclasses]
        verbs: [get]
      - apiGroups: [kueue.x-k8s.io]
        resources: [clusterqueues, localqueues, resourceflavors]
        verbs: [get]

  # Enable it only with the provisioner's ENABLE_SLICE_CONTROLLER. Without it, no Slice is made.
  slice-selector:
    enabled: false
    mutating: true
    settings: {}
    rules:
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [jobset.x-k8s.io]
        apiVersions: [v1alpha2]
        resources: [jobsets]
        operations: [CREATE]
        scope: Namespaced
    # Other objects, and other updates of a Job, never wait for the webhook.
    matchConditions:
      - name: asks-for-a-slice
        expression: >-
          has(object.metadata.labels) && object.metadata.labels.exists(key,
          request.kind.kind == 'JobSet' ?
          key == 'tpu-provisioner.cloud.google.com/slice-autoprovisioning' && object.metadata.labels[key] == 'sync' :
          key == 'tpu-provisioner.cloud.google.com/inject-slice-selector' && object.metadata.labels[key] == 'true')
      - name: is-new-or-resumed
        expression: >-
          request.operation == 'CREATE' || has(oldObject.spec.suspend) && oldObject.spec.suspend &&
          !(has(object.spec.suspend) && object.spec.suspend)
    rbac:
      - apiGroups: [jobset.x-k8s.io]
        resources: [jobsets]
        verbs: [get]
      - apiGroups: [leaderworkerset.x-k8s.io]
        resources: [leaderworkersets]
        verbs: [get]

  # Checks Kuscia's TaskResourceGroups. Its mode must be that of `taskGroups`.
  task-group:
    enabled: false
    mutating: true
    settings: {mode: kuscia}
    rules:
      - apiGroups: [kuscia.secretflow]
        apiVersions: [v1alpha1]
        resources: [taskresourcegroups]
        operations: [CREATE, UPDATE]
        scope: Cluster
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    # Other pods, and edits of a group's metadata, never wait for the webhook.
    matchConditions:
      - name: belongs-to-a-group
        expression: >-
          request.kind.kind != 'Pod' || has(object.metadata.annotations) &&
          'kuscia.secretflow/task-resource-group' in object.metadata.annotations
      - name: has-a-new-spec
        expression: >-
          request.operation != 'UPDATE' || !has(object.spec) || object.spec != oldObject.spec

  # Your own limits on one workload. It needs settings.rules.
  tpu-limits:
    enabled: false
    mutating: false
    settings: {}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, replicationcontrollers, replicationcontrollers/scale]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [daemonsets, deployments, deployments/scale, replicasets, replicasets/scale, statefulsets, statefulsets/scale]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [cronjobs, jobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [jobset.x-k8s.io]
        apiVersions: [v1alpha2]
        resources: [jobsets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [leaderworkerset.x-k8s.io]
        apiVersions: [v1]
        resources: [leaderworkersets, leaderworkersets/scale]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [pathways-job.pathways.domain]
        apiVersions: [v1]
        resources: [pathwaysjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [ray.io]
        apiVersions: [v1, v1alpha1]
        resources: [rayclusters, raycronjobs, rayjobs, rayservices]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [trainer.kubeflow.org]
        apiVersions: [v1alpha1]
        resources: [trainjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [serving.kserve.io]
        apiVersions: [v1alpha2, v1alpha1]
        resources: [llminferenceservices]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    # The API server keeps from the policy what it can tell needs no TPUs.
    matchConditions:
      - name: may-ask-for-tpus
        expression: >-
          (request.kind.kind == 'Pod' ? [object.spec] :
          request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template.spec] :
          has(object.spec) && has(object.spec.template) && has(object.spec.template.spec) ?
          [object.spec.template.spec] : []).all(pod, has(pod.resourceClaims) ||
          has(pod.affinity) && has(pod.affinity.podAntiAffinity) ||
          (pod.containers + (has(pod.initContainers) ? pod.initContainers : [])).exists(each,
          has(each.resources) && has(each.resources.limits) &&
          'google.com/tpu' in each.resources.limits))
      - name: is-no-scale-down
        expression: >-
          request.kind.kind != 'Scale' || has(object.spec.replicas) &&
          (!has(oldObject.spec.replicas) || object.spec.replicas > oldObject.spec.replicas)
    # A new spec in which some template shows that it is for TPUs. A Scale does not.
    failClosedIf: >-
      has(object.spec) &&
      (request.operation == 'CREATE' || !has(oldObject.spec) || object.spec != oldObject.spec) &&
      (request.kind.kind == 'PathwaysJob' ||
      [object.spec].map(s, has(s.jobTemplate) ? s.jobTemplate : s).map(s,
      has(s.rayClusterSpec) ? s.rayClusterSpec : has(s.rayClusterConfig) ? s.rayClusterConfig :
      has(s.leaderWorkerTemplate) ? s.leaderWorkerTemplate : has(s.spec) ? s.spec : s).exists(s,
      has(s.trainer) && has(s.trainer.resourcesPerNode) && ['limits', 'requests'].exists(side,
      side in s.trainer.resourcesPerNode && 'google.com/tpu' in s.trainer.resourcesPerNode[side]) ||
      ([s] + ['headGroupSpec', 'prefill'].map(key, key in s, s[key]) +
      (has(s.workerGroupSpecs) ? s.workerGroupSpecs : []) + (has(s.replicatedJobs) ?
      s.replicatedJobs.map(job, has(job.template) && has(job.template.spec), job.template.spec) :
      [])).exists(holder, ([holder] +
      ['template', 'leaderTemplate', 'workerTemplate', 'worker'].map(key, key in holder, holder[key])
      ).map(pod, has(pod.spec) ? pod.spec : pod).exists(pod,
      ['containers', 'initContainers'].exists(list, list in pod && pod[list].exists(c,
      has(c.resources) && ['limits', 'requests'].exists(side,
      side in c.resources && 'google.com/tpu' in c.resources[side]))) ||
      has(pod.resourceClaims) && has(pod.nodeSelector) &&
      pod.nodeSelector.exists(key, key.contains('tpu'))))))
    rbac:
      - apiGroups: [""]
        resources: [pods, replicationcontrollers]
        verbs: [get]
      - apiGroups: [apps]
        resources: [daemonsets, deployments, replicasets, statefulsets]
        verbs: [get]
      - apiGroups: [batch]
        resources: [cronjobs, jobs]
        verbs: [get]
      - apiGroups: [jobset.x-k8s.io]
        resources: [jobsets]
        verbs: [get]
      - apiGroups: [leaderworkerset.x-k8s.io]
        resources: [leaderworkersets]
        verbs: [get]
      - apiGroups: [pathways-job.pathways.domain]
        resources: [pathwaysjobs]
        verbs: [get]
      - apiGroups: [ray.io]
        resources: [rayclusters, raycronjobs, rayjobs, rayservices]
        verbs: [get]
      - apiGroups: [resource.k8s.io]
        resources: [resourceclaims, resourceclaimtemplates]
        verbs: [get]
      - apiGroups: [serving.kserve.io]
        resources: [llminferenceserviceconfigs, llminferenceservices]
        verbs: [get]
      - apiGroups: [trainer.kubeflow.org]
        resources: [clustertrainingruntimes, trainingruntimes]
        verbs: [get]
      - apiGroups: [authorization.k8s.io]
        resources: [subjectaccessreviews]
        verbs: [create]

  tpu-pod:
    enabled: true
    mutating: true
    settings: {}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    # A later webhook, such as the Go one, may overwrite a part of the pod's slot.
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - {key: ray.io/is-ray-node, operator: Exists}
    # Ray's other pods never wait for the webhook.
    matchConditions:
      - name: uses-tpus
        expression: >-
          has(object.spec.containers) && object.spec.containers.exists(c, has(c.resources) && (
          has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
          has(c.resources.requests) && 'google.com/tpu' in c.resources.requests))
    rbac:
      - apiGroups: [""]
        resources: [services]
        verbs: [get]
      - apiGroups: [""]
        resources: [pods]
        verbs: [get, list, watch]
      - apiGroups: [""]
        resources: [nodes]
        verbs: [list]
      - apiGroups: [cloud.google.com]
        resources: [computeclasses]
        verbs: [get]
      - apiGroups: [ray.io]
        resources: [rayclusters]
        verbs: [get]

  # It starts in monitor mode, so that an upgrade denies nothing new. Set protect to enforce it.
  workload-topology:
    enabled: true
    mode: monitor
    mutating: false
    settings: {}
    settingsWith: {job-key: {jobKey: true}}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs, cronjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [jobset.x-k8s.io]
        apiVersions: [v1alpha2]
        resources: [jobsets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [leaderworkerset.x-k8s.io]
        apiVersions: [v1]
        resources: [leaderworkersets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [pathways-job.pathways.domain]
        apiVersions: [v1]
        resources: [pathwaysjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [trainer.kubeflow.org]
        apiVersions: [v1alpha1]
        resources: [trainjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [serving.kserve.io]
        apiVersions: [v1alpha2, v1alpha1]
        resources: [llminferenceservices]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments/scale, statefulsets/scale]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [leaderworkerset.x-k8s.io]
        apiVersions: [v1]
        resources: [leaderworkersets/scale]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [kueue.x-k8s.io]
        apiVersions: [v1beta2, v1beta1]
        resources: [resourceflavors]
        operations: [CREATE, UPDATE]
        scope: Cluster
    # An outage must not stop every Job and Deployment of the cluster.
    failurePolicy: Ignore
    # These leave out only what the policy would skip.
    matchConditions:
      # What a JobSet or a LeaderWorkerSet makes is checked through it, as is a pod with an owner.
      - name: is-no-part
        expression: >-
          request.kind.kind == 'Pod' ? !has(object.metadata.ownerReferences) :
          !has(object.metadata.labels) ||
          !(request.kind.kind == 'Job' && 'jobset.sigs.k8s.io/jobset-name' in object.metadata.labels ||
          request.kind.kind == 'StatefulSet' && 'leaderworkerset.sigs.k8s.io/name' in object.metadata.labels)
      # An object that is not for TPUs never waits for the webhook. A claim, a TrainJob and a Scale
      # show what they are for only in another object.
      - name: uses-tpus
        expression: >-
          request.kind.kind in ['PathwaysJob', 'ResourceFlavor', 'Scale', 'TrainJob'] ||
          request.kind.kind == 'LLMInferenceService' && has(object.spec.baseRefs) ||
          (request.kind.kind == 'Pod' ? [object.spec] :
          request.kind.kind == 'CronJob' ? [object.spec.jobTemplate.spec.template.spec] :
          request.kind.kind == 'JobSet' ? object.spec.replicatedJobs.map(job, job.template.spec.template.spec) :
          request.kind.kind == 'LeaderWorkerSet' ? ['leaderTemplate', 'workerTemplate'].map(key,
          key in object.spec.leaderWorkerTemplate, object.spec.leaderWorkerTemplate[key].spec) :
          request.kind.kind == 'LLMInferenceService' ?
          ['template', 'worker'].map(key, key in object.spec, object.spec[key]) +
          ['template', 'worker'].map(key, has(object.spec.prefill) && key in object.spec.prefill,
          object.spec.prefill[key]) :
          [object.spec.template.spec]).exists(pod,
          has(pod.containers) && pod.containers.exists(c, has(c.resources) && (
          has(c.resources.limits) && 'google.com/tpu' in c.resources.limits ||
          has(c.resources.requests) && 'google.com/tpu' in c.resources.requests)) ||
          has(pod.resourceClaims) ||
          has(pod.nodeSelector) && pod.nodeSelector.exists(key, key.contains('tpu')))
    rbac:
      - apiGroups: [""]
        resources: [services]
        verbs: [get]
      - apiGroups: [apps]
        resources: [deployments, statefulsets]
        verbs: [get]
      - apiGroups: [cloud.google.com]
        resources: [computeclasses]
        verbs: [get]
      - apiGroups: [kueue.x-k8s.io]
        resources: [clusterqueues, localqueues, resourceflavors]
        verbs: [get]
      - apiGroups: [leaderworkerset.x-k8s.io]
        resources: [leaderworkersets]
        verbs: [get]
      - apiGroups: [resource.k8s.io]
        resources: [resourceclaims, resourceclaimtemplates]
        verbs: [get]
      - apiGroups: [serving.kserve.io]
        resources: [llminferenceserviceconfigs]
        verbs: [get]
      - apiGroups: [trainer.kubeflow.org]
        resources: [clustertrainingruntimes, trainingruntimes]
        verbs: [get]
# </built-ins>

# `slicegate watch`: an Event and a metric for each slice that is stuck. It needs no webhook.
watch:
  enabled: false
  # One speaks; the others follow the cluster too, and wait for the Lease.
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  podLabels: {}
  extraArgs: []

# `slicegate-provisioner`: a GKE node pool for each JobSet TPU Job. Enable the policy job-key too.
provisioner:
  enabled: false
  # Its settings, such as {GCP_ZONE: us-east5-b, DRY_RUN: true}. See docs/provisioner-settings.md.
  env: {}
  # For Workload Identity through a Google service account: iam.gke.io/gcp-service-account.
  serviceAccountAnnotations: {}
  # One acts; the others wait for the Lease.
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  podLabels: {}
  extraArgs: []

# `slicegate-task-groups`. Leave it off beside a stock Kuscia, which runs a controller of its own.
taskGroups:
  enabled: false
  # kuscia: Kuscia's scheduler holds the pods and reserves nodes.
  # gates: scheduling gates hold them, and no capacity is reserved. The policy task-group adds the
  # gates, so enable it with the same mode.
  mode: kuscia
  # For a cluster without Kuscia. Uninstalling the chart leaves the CRDs.
  installCRDs: false
  # One acts; the others wait for the Lease.
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  podLabels: {}
  extraArgs: []
