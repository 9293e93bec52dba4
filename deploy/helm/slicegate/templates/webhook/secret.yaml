{{- if include "slicegate.webhook.policies" . }}
{{- $issuer := include "slicegate.webhook.issuer" . }}
{{- if has $issuer (list "helm" "server") }}
{{- $name := include "slicegate.webhook.secretName" . }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "slicegate.labels" (list . "webhook") | nindent 4 }}
{{- if eq $issuer "helm" }}
type: kubernetes.io/tls
data:
  {{- toYaml (lookup "v1" "Secret" .Release.Namespace $name).data | nindent 2 }}
{{- else }}
# The first replica to start fills it.
type: Opaque
{{- end }}
{{- end }}
{{- end }}
