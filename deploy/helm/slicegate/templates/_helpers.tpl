{{/* The prefix of every name. Short enough for a suffix to fit in 63 characters. */}}
{{- define "slicegate.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-slicegate" .Release.Name) (contains "slicegate" .Release.Name) -}}
{{- default $name .Values.fullnameOverride | trunc 45 | trimSuffix "-" -}}
{{- end -}}

{{/* Takes (list $ "component"). */}}
{{- define "slicegate.selectorLabels" -}}
app.kubernetes.io/name: slicegate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* Takes (list $ "component"). */}}
{{- define "slicegate.labels" -}}
{{- $root := first . -}}
{{ include "slicegate.selectorLabels" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "slicegate.image" -}}
{{- with .Values.image -}}
{{- if .digest -}}
{{ .repository }}@{{ .digest }}
{{- else -}}
{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}
{{- end -}}
{{- end -}}
{{- end -}}
