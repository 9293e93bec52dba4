{{- define "slicegate.provisioner.rules" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [""]
  resources: [nodes]
  {{- if eq ((.env).PROVIDER | toString | trim | lower) "mock" }}
  # The mock registers its nodes itself.
  verbs: [list, create, patch, delete]
  {{- else }}
  verbs: [list]
  {{- end }}
{{- end }}

{{- with .Values.provisioner }}
{{- if .enabled }}
{{- $env := list }}
{{- range $name, $value := .env }}
{{- if kindIs "slice" $value }}
{{- $env = append $env (dict "name" $name "value" (join "," $value)) }}
{{- else if kindIs "map" $value }}
{{- fail (printf "provisioner.env.%s is a map; give text, a number, a boolean or a list" $name) }}
{{- else if not (kindIs "invalid" $value) }}
{{- $env = append $env (dict "name" $name "value" (toString $value)) }}
{{- end }}
{{- end }}
{{- $rules := include "slicegate.provisioner.rules" . }}
{{- include "slicegate.controller" (dict "root" $ "component" "provisioner" "values" . "rules" $rules "env" $env) }}
{{- end }}
{{- end }}
