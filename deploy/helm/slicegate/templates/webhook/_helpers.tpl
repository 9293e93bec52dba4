{{- define "slicegate.webhook.name" -}}
{{ include "slicegate.fullname" . }}-webhook
{{- end -}}

{{/* The name and labels of a cluster-wide object. */}}
{{- define "slicegate.webhook.clusterMetadata" -}}
name: {{ include "slicegate.webhook.name" . }}
labels:
  {{- include "slicegate.labels" (list . "webhook") | nindent 2 }}
{{- end -}}

{{- define "slicegate.webhook.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "slicegate.webhook.clusterMetadata" . }}
{{- end -}}

{{/* The enabled policies as a YAML map, or nothing if there is none. */}}
{{- define "slicegate.webhook.policies" -}}
{{- $enabled := dict -}}
{{- range $name, $policy := .Values.policies -}}
{{- if and $policy $policy.enabled -}}
{{- $_ := set $enabled $name $policy -}}
{{- end -}}
{{- end -}}
{{- if $enabled }}{{ toYaml $enabled }}{{ end -}}
{{- end -}}

{{- define "slicegate.webhook.secretName" -}}
{{- if eq .Values.certificates.source "secret" -}}
{{ required "certificates.secretName must be set when certificates.source is secret" .Values.certificates.secretName }}
{{- else -}}
{{ include "slicegate.webhook.name" . }}-{{ ternary "tls" "issued" (eq .Values.certificates.source "self-signed") }}
{{- end -}}
{{- end -}}
