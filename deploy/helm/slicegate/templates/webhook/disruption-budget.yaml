{{- if and (include "slicegate.webhook.policies" .) .Values.webhook.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "slicegate.webhook.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.webhook.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "slicegate.selectorLabels" (list . "webhook") | nindent 6 }}
{{- end }}
