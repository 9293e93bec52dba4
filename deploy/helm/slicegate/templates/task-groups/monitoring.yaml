{{- if and .Values.taskGroups.enabled .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "slicegate.taskGroups.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "slicegate.selectorLabels" (list . "task-groups") | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
