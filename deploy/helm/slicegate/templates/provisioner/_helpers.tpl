{{/*
Takes provisioner.env, and gives the settings of job-key that must agree with it, as YAML. Otherwise
a Job could get a key and no pool.
*/}}
{{- define "slicegate.provisioner.forJobKey" -}}
{{- $env := dict -}}
{{- range $name, $value := . -}}
{{- $entries := list -}}
{{- range splitList "," (join "," $value) -}}
{{- $entries = append $entries (trim .) -}}
{{- end -}}
{{- $_ := set $env $name (compact $entries) -}}
{{- end -}}
{{- $accounts := concat ($env.GCP_NODE_SERVICE_ACCOUNT | default list) ($env.GCP_NODE_SERVICE_ACCOUNT_ALLOWLIST | default list) -}}
nodeServiceAccounts: {{ toJson ($accounts | default list) }}
{{- with $env.GCP_ZONE }}
zone: {{ quote (first .) }}
{{- end }}
{{- with $env.GCP_POD_TO_NODE_LABELS }}
podToNodeLabels: {{ toJson . }}
{{- end }}
{{- if has (lower (join "" $env.GCP_FORCE_ON_DEMAND)) (list "true" "t" "1") }}
forceOnDemand: true
{{- end }}
{{- end -}}

{{/* Takes the block `provisioner`. Gives text only if static pools and Slices are on. */}}
{{- define "slicegate.provisioner.hasSlices" -}}
{{- if has ((.env).ENABLE_SLICE_CONTROLLER | toString | trim | lower) (list "true" "t" "1") }}true{{ end -}}
{{- end -}}
