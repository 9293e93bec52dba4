{{- define "slicegate.watch.rules" }}
{{- $read := dict
  "" (list "events" "namespaces" "nodes" "pods" "resourcequotas" "services")
  "accelerator.gke.io" (list "slices")
  "admissionregistration.k8s.io" (list "mutatingwebhookconfigurations" "validatingwebhookconfigurations")
  "apps" (list "deployments" "replicasets" "statefulsets")
  "batch" (list "cronjobs" "jobs")
  "cloud.google.com" (list "computeclasses")
  "discovery.k8s.io" (list "endpointslices")
  "jobset.x-k8s.io" (list "jobsets")
  "kueue.x-k8s.io" (list "clusterqueues" "localqueues" "resourceflavors" "workloads")
  "leaderworkerset.x-k8s.io" (list "leaderworkersets")
  "networking.k8s.io" (list "networkpolicies")
  "pathways-job.pathways.domain" (list "pathwaysjobs")
  "ray.io" (list "rayclusters" "raycronjobs" "rayjobs" "rayservices")
  "resource.k8s.io" (list "resourceclaims" "resourceclaimtemplates")
  "serving.kserve.io" (list "llminferenceserviceconfigs" "llminferenceservices")
  "trainer.kubeflow.org" (list "clustertrainingruntimes" "trainingruntimes" "trainjobs")
}}
{{- range $group, $resources := $read }}
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson $resources }}
  verbs: [list, watch]
{{- end }}
# The webhook's config, so that its limits count among the findings.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ include "slicegate.webhook.name" . }}]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{- if .Values.watch.enabled }}
{{- $rules := include "slicegate.watch.rules" . }}
{{- $args := list "--metrics-address=:8080" }}
{{- /* It runs the modules of the webhook's config, so it asks for the same signatures. */}}
{{- $configMap := "" }}
{{- if and .Values.webhook.verificationConfig (include "slicegate.webhook.policies" .) }}
{{- $configMap = include "slicegate.webhook.name" . }}
{{- $args = concat $args (include "slicegate.webhook.verificationArgs" . | fromYamlArray) }}
{{- end }}
{{- include "slicegate.controller" (dict "root" . "component" "watch" "values" .Values.watch "rules" $rules "args" $args "configMap" $configMap "isSubcommand" true) }}
{{- end }}
