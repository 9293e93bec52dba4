{{- if include "slicegate.webhook.policies" . }}
apiVersion: v1
kind: Service
metadata:
  {{- include "slicegate.webhook.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "slicegate.selectorLabels" (list . "webhook") | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: {{ .Values.webhook.metricsPort }}, targetPort: metrics}
{{- end }}
