{{- with $policies := include "slicegate.webhook.policies" . | fromYaml }}
{{- $name := include "slicegate.webhook.name" $ }}
{{- $issuer := include "slicegate.webhook.issuer" $ }}
{{- /* cert-manager and the server write the bundle themselves. */}}
{{- $bundle := "" }}
{{- if eq $issuer "secret" }}
{{- $bundle = required "certificates.caBundle must be set when certificates.source is secret" $.Values.certificates.caBundle | b64enc }}
{{- else if eq $issuer "helm" }}
{{- $bundle = get (lookup "v1" "Secret" $.Release.Namespace (include "slicegate.webhook.secretName" $)).data "ca.crt" }}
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
{{- $parts := list $webhook }}
{{- if and $policy.failClosedIf (eq $webhook.failurePolicy "Fail") }}
{{- /* A webhook has one failure policy, so the other requests go to a second one. */}}
{{- $conditions := $webhook.matchConditions | default list }}
{{- $others := dict "name" "is-admitted-in-an-outage" "expression" (printf "!(%s)" $policy.failClosedIf) }}
{{- $lenient := dict "name" (printf "%s.fail-open.slicegate.io" $policyName) "failurePolicy" "Ignore" "matchConditions" (append $conditions $others) }}
{{- $parts = append $parts (mergeOverwrite (deepCopy $webhook) $lenient) }}
{{- $_ := set $webhook "matchConditions" (append $conditions (dict "name" "is-refused-in-an-outage" "expression" $policy.failClosedIf)) }}
{{- end }}
{{- $_ := set $webhooks $kind (concat (get $webhooks $kind) $parts) }}
{{- end }}

{{- range $kind, $list := $webhooks }}
{{- if $list }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "slicegate.webhook.clusterMetadata" $ | nindent 2 }}
  {{- if eq $issuer "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  {{- toYaml $list | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
