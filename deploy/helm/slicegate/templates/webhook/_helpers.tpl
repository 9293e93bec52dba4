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
{{- include "slicegate.webhook.checkPolicy" (list $name ($policy | default dict)) -}}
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

{{/* Takes (list name block). A misplaced setting would otherwise be dropped without a word. */}}
{{- define "slicegate.webhook.checkPolicy" -}}
{{- $name := first . -}}
{{- $fields := list "enabled" "mutating" "mode" "module" "settings" "contextAwareResources" "rbac" "failurePolicy" "rules" "objectSelector" "namespaceSelector" "matchConditions" "timeoutSeconds" "reinvocationPolicy" -}}
{{- range keys (last .) -}}
{{- if not (has . $fields) -}}
{{- fail (printf "policies.%s.%s is not a field of a policy. Put settings under policies.%s.settings, or use one of: %s" $name . $name (join ", " $fields)) -}}
{{- end -}}
{{- end -}}
{{- $mode := (last .).mode | default "protect" -}}
{{- if not (has $mode (list "protect" "monitor")) -}}
{{- fail (printf "policies.%s.mode is %q; use protect or monitor" $name $mode) -}}
{{- end -}}
{{- end -}}
