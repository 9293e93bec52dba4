{{- define "slicegate.taskGroups.rules" }}
- apiGroups: [kuscia.secretflow]
  resources: [taskresourcegroups]
  verbs: [get, list, watch, patch]
- apiGroups: [kuscia.secretflow]
  resources: [taskresourcegroups/status]
  verbs: [patch]
# Some clusters demand this of whoever sets blockOwnerDeletion.
- apiGroups: [kuscia.secretflow]
  resources: [taskresourcegroups/finalizers]
  verbs: [update]
- apiGroups: [kuscia.secretflow]
  resources: [taskresources]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
# It stands back while Kuscia's own controller holds this.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [kuscia-controller-manager]
  verbs: [get]
{{- end }}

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

{{- if .Values.taskGroups.enabled }}
{{- $rules := include "slicegate.taskGroups.rules" . }}
{{- $args := list (printf "--mode=%s" (include "slicegate.taskGroups.mode" .)) }}
{{- include "slicegate.controller" (dict "root" . "component" "task-groups" "values" .Values.taskGroups "rules" $rules "args" $args) }}
{{- end }}
