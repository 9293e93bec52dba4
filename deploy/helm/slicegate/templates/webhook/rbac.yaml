{{- with include "slicegate.webhook.policies" . | fromYaml }}
{{- $rules := list }}
{{- range . }}
{{- $settings := .settings | default dict }}
{{- range .rbac }}
{{- if not (get $settings (.unlessSetting | default "")) }}
{{- $rules = append $rules (omit . "unlessSetting") }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slicegate.webhook.metadata" $ | nindent 2 }}
{{- if $rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "slicegate.webhook.clusterMetadata" $ | nindent 2 }}
rules:
  {{- toYaml (uniq $rules) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "slicegate.webhook.clusterMetadata" $ | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "slicegate.webhook.name" $ }}
subjects:
  - kind: ServiceAccount
    name: {{ include "slicegate.webhook.name" $ }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
