{{- if .Values.watch.enabled }}
{{- $identity := list . "watch" }}
{{- $selector := include "slicegate.selectorLabels" $identity | fromYaml }}
{{- $name := printf "%s-watch" (include "slicegate.fullname" .) }}
{{- $metadata := dict "namespace" .Release.Namespace "name" $name "labels" (include "slicegate.labels" $identity | fromYaml) }}
apiVersion: v1
kind: Service
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  clusterIP: None
  # A replica that is blind is not ready, and its metrics must say so.
  publishNotReadyAddresses: true
  selector: {{ toJson $selector }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- toYaml (merge (deepCopy $metadata) (dict "labels" (.Values.monitoring.labels | default dict))) | nindent 2 }}
spec:
  selector:
    matchLabels: {{ toJson $selector }}
  endpoints:
    - port: metrics
      # The label `namespace` is the workload's, and must not give way to this pod's.
      honorLabels: true
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- toYaml (merge (deepCopy $metadata) (dict "labels" (dict "grafana_dashboard" "1"))) | nindent 2 }}
data:
  slicegate.json: {{ .Files.Get "dashboard.json" | toJson }}
{{- end }}
{{- end }}
