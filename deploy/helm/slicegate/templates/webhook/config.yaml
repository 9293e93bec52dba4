{{- with include "slicegate.webhook.policies" . | fromYaml }}
{{- $entries := list }}
{{- range $name, $policy := . }}
{{- $entries = append $entries (set (pick $policy "module" "mode" "settings" "contextAwareResources" "hostCapabilities") "name" $name) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "slicegate.webhook.metadata" $ | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml (dict "policies" $entries) | nindent 4 }}
  {{- with $.Values.webhook.verificationConfig }}
  verification.yaml: |
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $.Values.webhook.sigstoreTrustConfig }}
  sigstore-trust.json: {{ quote . }}
  {{- end }}
  {{- with $.Values.certificates.clientCABundle }}
  client-ca.crt: {{ quote . }}
  {{- end }}
{{- end }}
