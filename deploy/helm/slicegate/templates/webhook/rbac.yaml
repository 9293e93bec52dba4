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
{{- $name := include "slicegate.webhook.name" $ }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slicegate.webhook.metadata" $ | nindent 2 }}
{{- if eq (include "slicegate.webhook.issuer" $) "server" }}
{{- $verbs := list "get" "list" "watch" "update" }}
{{- $kinds := list "mutatingwebhookconfigurations" "validatingwebhookconfigurations" }}
{{- $rules = append $rules (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" $kinds "resourceNames" (list $name) "verbs" $verbs) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "slicegate.webhook.metadata" $ | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "slicegate.webhook.secretName" $ }}]
    verbs: {{ toJson $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "slicegate.webhook.metadata" $ | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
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
