{{- /* Ingress only. A kubelet's probes come from the node, which every network plugin allows. */}}
{{- with $values := .Values.networkPolicy }}
{{- if $values.enabled }}
{{- $hasWebhook := include "slicegate.webhook.policies" $ }}
{{- $components := dict "webhook" $hasWebhook "provisioner" $.Values.provisioner.enabled "task-groups" $.Values.taskGroups.enabled "watch" $.Values.watch.enabled }}
{{- range $component, $isOn := $components }}
{{- if $isOn }}
{{- $ingress := list }}
{{- if eq $component "webhook" }}
{{- if not $values.apiServer }}
{{- fail "networkPolicy.apiServer must say where the API server's calls come from; see docs/install.md" }}
{{- end }}
{{- $ingress = append $ingress (dict "from" $values.apiServer "ports" (list (dict "port" $.Values.webhook.port))) }}
{{- end }}
{{- /* A rule with no peers would admit everyone. */}}
{{- with $values.monitoring }}
{{- $port := ternary $.Values.webhook.metricsPort 8080 (eq $component "webhook") }}
{{- $ingress = append $ingress (dict "from" . "ports" (list (dict "port" $port))) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  namespace: {{ $.Release.Namespace | quote }}
  name: {{ include "slicegate.fullname" $ }}-{{ $component }}
  labels:
    {{- include "slicegate.labels" (list $ $component) | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "slicegate.selectorLabels" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress: {{ toJson $ingress }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
