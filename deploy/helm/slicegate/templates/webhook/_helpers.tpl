{{- define "slicegate.webhook.name" -}}
{{ include "slicegate.fullname" . }}-webhook
{{- end -}}

{{/* The name and labels of a cluster-wide object. */}}
{{- define "slicegate.webhook.clusterMetadata" -}}
name: {{ include "slicegate.webhook.name" . }}
labels:
  {{- include "slicegate.labels" (list . "webhook") | nindent 2 }}
{{- end -}}

{{- define "slicegate.webhook.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "slicegate.webhook.clusterMetadata" . }}
{{- end -}}

{{/* The enabled policies as a YAML map, or nothing if there is none. */}}
{{- define "slicegate.webhook.policies" -}}
{{- $enabled := dict -}}
{{- range $name, $policy := .Values.policies -}}
{{- include "slicegate.webhook.checkPolicy" (list $name ($policy | default dict)) -}}
{{- if and $policy $policy.enabled -}}
{{- include "slicegate.webhook.checkEnabledPolicy" (list $name $policy) -}}
{{- $policy = deepCopy $policy -}}
{{- range $other, $settings := $policy.settingsWith -}}
{{- $other = get $.Values.policies $other | default dict -}}
{{- if and $other.enabled (ne ($other.mode | default "") "monitor") -}}
{{- $_ := set $policy "settings" (mergeOverwrite (deepCopy $settings) ($policy.settings | default dict)) -}}
{{- end -}}
{{- end -}}
{{- if and (eq $name "job-key") $.Values.provisioner.enabled -}}
{{- $settings := include "slicegate.provisioner.forJobKey" ($.Values.provisioner.env | default dict) | fromYaml -}}
{{- $_ := set $policy "settings" (mergeOverwrite $settings ($policy.settings | default dict)) -}}
{{- end -}}
{{- $_ := set $enabled $name $policy -}}
{{- end -}}
{{- end -}}
{{- if $enabled }}{{ toYaml $enabled }}{{ end -}}
{{- end -}}

{{/*
Who provides the certificate: cert-manager, secret, server or helm. The last is for a release whose
certificate Helm made. It keeps that one, as Helm would take the authority out of the registration
before a new pod could put another in.
*/}}
{{- define "slicegate.webhook.issuer" -}}
{{- $source := .Values.certificates.source -}}
{{- if has $source (list "cert-manager" "secret") -}}
{{ $source }}
{{- else if ne $source "self-signed" -}}
{{- fail (printf "certificates.source is %q; use self-signed, cert-manager or secret" $source) -}}
{{- else if (lookup "v1" "Secret" .Release.Namespace (printf "%s-tls" (include "slicegate.webhook.name" .))).data -}}
helm
{{- else -}}
server
{{- end -}}
{{- end -}}

{{- define "slicegate.webhook.secretName" -}}
{{- $issuer := include "slicegate.webhook.issuer" . -}}
{{- if eq $issuer "secret" -}}
{{ required "certificates.secretName must be set when certificates.source is secret" .Values.certificates.secretName }}
{{- else -}}
{{ include "slicegate.webhook.name" . }}-{{ get (dict "helm" "tls" "server" "cert" "cert-manager" "issued") $issuer }}
{{- end -}}
{{- end -}}

{{/* CEL that holds for every request but the creation of one of the webhook's own pods. */}}
{{- define "slicegate.webhook.notOurPod" -}}
!(request.operation == 'CREATE' && request.kind.kind == 'Pod' && request.namespace == {{ .Release.Namespace | quote }} && has(object.spec.serviceAccountName) && object.spec.serviceAccountName == {{ include "slicegate.webhook.name" . | quote }})
{{- end -}}

{{/* Takes (list name block). */}}
{{- define "slicegate.webhook.checkEnabledPolicy" -}}
{{- $name := first . -}}
{{- $policy := last . -}}
{{- if not $policy.rules -}}
{{- fail (printf "policies.%s.rules must say which requests the policy gets" $name) -}}
{{- else if not (kindIs "bool" $policy.mutating) -}}
{{- fail (printf "policies.%s.mutating must be true or false, as `slicegate inspect` shows it for the module" $name) -}}
{{- else if and (eq ($policy.module | default $name) "tpu-limits") (not (kindIs "slice" ($policy.settings | default dict).rules)) -}}
{{- fail (printf "policies.%s is enabled with no rules, and would check nothing. List them in policies.%s.settings.rules, or write `rules: []` there" $name $name) -}}
{{- end -}}
{{- end -}}

{{/*
Takes (list name block), enabled or not. A misspelt name or a misplaced setting would otherwise be
dropped without a word.
*/}}
{{- define "slicegate.webhook.checkPolicy" -}}
{{- $name := first . -}}
{{- $builtIn := include "slicegate.builtIns" . | splitList " " -}}
{{- if and (last .) (not (or (last .).module (has $name $builtIn))) -}}
{{- fail (printf "policies.%s is not built in. Give its module, or use one of: %s" $name (join ", " $builtIn)) -}}
{{- end -}}
{{- $fields := list "enabled" "mutating" "mode" "module" "settings" "settingsWith" "contextAwareResources" "hostCapabilities" "rbac" "failurePolicy" "failClosedIf" "rules" "objectSelector" "namespaceSelector" "matchConditions" "timeoutSeconds" "reinvocationPolicy" -}}
{{- range keys (last .) -}}
{{- if not (has . $fields) -}}
{{- fail (printf "policies.%s.%s is not a field of a policy. Put settings under policies.%s.settings, or use one of: %s" $name . $name (join ", " $fields)) -}}
{{- end -}}
{{- end -}}
{{- $mode := (last .).mode | default "protect" -}}
{{- if not (has $mode (list "protect" "monitor")) -}}
{{- fail (printf "policies.%s.mode is %q; use protect or monitor" $name $mode) -}}
{{- end -}}
{{- end -}}

{{/* The flags for signatures, as a YAML list. Their files are in the webhook's ConfigMap. */}}
{{- define "slicegate.webhook.verificationArgs" -}}
{{- if .Values.webhook.verificationConfig }}
- --verification-config=/etc/slicegate/config/verification.yaml
{{- end }}
{{- if .Values.webhook.sigstoreTrustConfig }}
- --sigstore-trust-config=/etc/slicegate/config/sigstore-trust.json
{{- end }}
{{- end }}
