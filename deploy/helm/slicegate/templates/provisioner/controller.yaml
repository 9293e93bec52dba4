{{- define "slicegate.provisioner.rules" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  {{- if include "slicegate.provisioner.hasSlices" . }}
  verbs: [list, watch, patch]
- apiGroups: [leaderworkerset.x-k8s.io]
  resources: [leaderworkersets]
  verbs: [list, watch, patch]
- apiGroups: [accelerator.gke.io]
  resources: [slices]
  verbs: [list, watch, create, delete]
  {{- else }}
  verbs: [list, watch]
  {{- end }}
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims, resourceclaimtemplates]
  verbs: [get]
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
{{- $namespace := (.env).POD_NAMESPACE | default $.Release.Namespace | toString | trim }}
{{- if and (include "slicegate.provisioner.hasSlices" .) (not .env.POD_NAMESPACE) }}
{{- $env = append $env (dict "name" "POD_NAMESPACE" "value" $namespace) }}
{{- end }}
{{- $rules := include "slicegate.provisioner.rules" . }}
{{- include "slicegate.controller" (dict "root" $ "component" "provisioner" "values" . "rules" $rules "env" $env) }}
{{- if include "slicegate.provisioner.hasSlices" . }}
{{- $account := printf "%s-provisioner" (include "slicegate.fullname" $) }}
{{- $labels := include "slicegate.labels" (list $ "provisioner") | fromYaml }}
{{- $metadata := dict "name" (printf "%s-static-pools" $account) "namespace" $namespace "labels" $labels }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [tpu-provisioner-static-nodepools-config]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $metadata.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $account }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end }}
