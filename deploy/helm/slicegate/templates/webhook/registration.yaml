{{- /* The self-signed Secret is here too, because each call of genCA gives another authority. */}}
{{- with $policies := include "slicegate.webhook.policies" . | fromYaml }}
{{- $name := include "slicegate.webhook.name" $ }}
{{- $source := $.Values.certificates.source }}
{{- $bundle := "" }}
{{- if eq $source "secret" }}
{{- $bundle = required "certificates.caBundle must be set when certificates.source is secret" $.Values.certificates.caBundle | b64enc }}
{{- else if eq $source "self-signed" }}
{{- $secretName := include "slicegate.webhook.secretName" $ }}
{{- $data := (lookup "v1" "Secret" $.Release.Namespace $secretName).data }}
{{- if not $data }}
{{- $authority := genCA (printf "%s-root" $name) 3650 }}
{{- $leaf := genSignedCert $name nil (list (printf "%s.%s.svc" $name $.Release.Namespace)) 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) }}
{{- end }}
{{- $bundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secretName }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "slicegate.labels" (list $ "webhook") | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- else if ne $source "cert-manager" }}
{{- fail (printf "certificates.source is %q; use self-signed, cert-manager or secret" $source) }}
{{- end }}

{{- $webhooks := dict "Mutating" list "Validating" list }}
{{- range $policyName, $policy := $policies }}
{{- $client := dict "service" (dict "name" $name "namespace" $.Release.Namespace "path" (printf "/validate/%s" $policyName)) }}
{{- if $bundle }}
{{- $_ := set $client "caBundle" $bundle }}
{{- end }}
{{- $webhook := dict
  "name" (printf "%s.slicegate.io" $policyName)
  "admissionReviewVersions" (list "v1")
  "sideEffects" "None"
  "clientConfig" $client
  "failurePolicy" "Fail"
  "timeoutSeconds" $.Values.webhook.timeoutSeconds
  "namespaceSelector" $.Values.webhook.namespaceSelector
  "rules" $policy.rules
}}
{{- range $key, $value := pick $policy "failurePolicy" "timeoutSeconds" "namespaceSelector" "objectSelector" "matchConditions" "reinvocationPolicy" }}
{{- $_ := set $webhook $key $value }}
{{- end }}
{{- if $policy.module }}
{{- /* Else an outage would stop the very pods that end it. */}}
{{- $notOurs := dict "name" "is-not-a-pod-of-slicegate" "expression" (include "slicegate.webhook.notOurPod" $) }}
{{- $_ := set $webhook "matchConditions" (append ($webhook.matchConditions | default list) $notOurs) }}
{{- end }}
{{- if eq ($policy.module | default $policyName) "tpu-limits" }}
{{- /* It fails closed, so it gets only the namespaces that it has a rule for. */}}
{{- $patterns := list }}
{{- range ($policy.settings | default dict).rules }}
{{- $patterns = concat $patterns (.namespaces | default (list "*")) }}
{{- end }}
{{- $regex := printf "^(%s)$" (join "|" $patterns | replace "*" ".*" | replace "?" ".") }}
{{- $limited := dict "name" "has-a-rule" "expression" (printf "request.namespace.matches(%s)" (toJson $regex)) }}
{{- $_ := set $webhook "matchConditions" (append ($webhook.matchConditions | default list) $limited) }}
{{- end }}
{{- if eq ($policy.mode | default "protect") "monitor" }}
{{- $_ := set $webhook "failurePolicy" "Ignore" }}
{{- end }}
{{- $kind := ternary "Mutating" "Validating" ($policy.mutating | default false) }}
{{- $_ := set $webhooks $kind (append (get $webhooks $kind) $webhook) }}
{{- end }}

{{- range $kind, $list := $webhooks }}
{{- if $list }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "slicegate.webhook.clusterMetadata" $ | nindent 2 }}
  {{- if eq $source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  {{- toYaml $list | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
