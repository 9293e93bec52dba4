{{- define "slicegate.taskGroups.name" -}}
{{ include "slicegate.fullname" . }}-task-groups
{{- end -}}

{{/* The name and labels of a cluster-wide object. */}}
{{- define "slicegate.taskGroups.clusterMetadata" -}}
name: {{ include "slicegate.taskGroups.name" . }}
labels:
  {{- include "slicegate.labels" (list . "task-groups") | nindent 2 }}
{{- end -}}

{{- define "slicegate.taskGroups.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "slicegate.taskGroups.clusterMetadata" . }}
{{- end -}}

{{/* If the policy and the controller disagreed, pods would start early, or never. */}}
{{- define "slicegate.taskGroups.mode" -}}
{{- $mode := .Values.taskGroups.mode -}}
{{- if not (has $mode (list "kuscia" "gates")) -}}
{{- fail (printf "taskGroups.mode is %q; use kuscia or gates" (toString $mode)) -}}
{{- end -}}
{{- $policy := get .Values.policies "task-group" | default dict -}}
{{- $policyMode := ($policy.settings).mode | default "kuscia" -}}
{{- if and $policy.enabled (ne $policyMode $mode) -}}
{{- fail (printf "taskGroups.mode is %s, but policies.task-group.settings.mode is %s; give both the same mode" $mode $policyMode) -}}
{{- end -}}
{{ $mode }}
{{- end -}}
