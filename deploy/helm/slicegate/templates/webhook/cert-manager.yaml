{{- if and (include "slicegate.webhook.policies" .) (eq .Values.certificates.source "cert-manager") }}
{{- $name := include "slicegate.webhook.name" . }}
{{- if not .Values.certificates.issuerRef }}
# The authority outlives the certificates that it signs, so that a renewal never changes the
# caBundle while pods still serve the old certificate.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-root
  namespace: {{ .Release.Namespace | quote }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-root
  namespace: {{ .Release.Namespace | quote }}
spec:
  isCA: true
  commonName: {{ $name }}-root
  secretName: {{ $name }}-root
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  issuerRef:
    name: {{ $name }}-root
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "slicegate.webhook.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-root
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "slicegate.webhook.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "slicegate.webhook.secretName" . }}
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
  issuerRef:
    {{- toYaml (.Values.certificates.issuerRef | default (dict "name" $name)) | nindent 4 }}
{{- end }}
