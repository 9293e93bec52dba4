{{/* The spec of a PrometheusRule. Takes (list $ "the name of a group in alerts.yaml"). */}}
{{- define "slicegate.alerts" -}}
{{- range ((first .).Files.Get "alerts.yaml" | fromYaml).groups -}}
{{- if eq .name (last $) -}}
{{- toYaml (dict "groups" (list .)) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/*
Every object of a controller. Takes a dict:
  root       the chart's context
  component  such as "provisioner"; its binary, its Lease and its alerts are slicegate-<component>
  values     its block of values
  rules      its ClusterRole's rules, as YAML
  args, env  lists for its container; both optional
  configMap  the name of one to mount at /etc/slicegate/config; optional
  isSubcommand  it is `slicegate <component>`, has its probes on the port of its metrics, and brings its own monitor
*/}}
{{- define "slicegate.controller" -}}
{{- $root := .root }}
{{- $values := .values }}
{{- $identity := list $root .component }}
{{- $name := printf "%s-%s" (include "slicegate.fullname" $root) .component }}
{{- $labels := include "slicegate.labels" $identity | fromYaml }}
{{- $selector := include "slicegate.selectorLabels" $identity | fromYaml }}
{{- $probes := ternary "probes" "metrics" (not .isSubcommand) }}
{{- $global := dict "name" $name "labels" $labels }}
{{- $local := merge (dict "namespace" $root.Release.Namespace) $global }}
{{- $monitored := merge (deepCopy $local) (dict "labels" ($root.Values.monitoring.labels | default dict)) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- toYaml $local | nindent 2 }}
  {{- with $values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- toYaml $global | nindent 2 }}
rules:
  {{- trim .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- toYaml $local | nindent 2 }}
rules:
  # A rule cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [slicegate-{{ .component }}]
    verbs: [get, update]
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml (ternary $local $global (eq $kind "Role")) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote $root.Release.Namespace }}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- toYaml $local | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels:
        {{- toYaml (merge (dict) $labels ($values.podLabels | default dict)) | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ quote $name }}
      securityContext: {{ toJson $root.Values.podSecurityContext }}
      imagePullSecrets: {{ toJson $root.Values.imagePullSecrets }}
      {{- range $key, $value := pick $values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: {{ .component }}
          image: {{ include "slicegate.image" $root | quote }}
          imagePullPolicy: {{ $root.Values.image.pullPolicy }}
          {{- if .isSubcommand }}
          args:
            - {{ .component }}
          {{- else }}
          command: [slicegate-{{ .component }}]
          args:
            - --leader-elect
            - --leader-elect-resource-namespace={{ $root.Release.Namespace }}
          {{- end }}
            {{- range concat (.args | default list) ($values.extraArgs | default list) }}
            - {{ quote . }}
            {{- end }}
          {{- with .env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            {{- if not .isSubcommand }}
            - {name: probes, containerPort: 8081}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $probes }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $probes }}}
            timeoutSeconds: 5
          resources: {{ toJson $values.resources }}
          securityContext: {{ toJson $root.Values.securityContext }}
      {{- with .configMap }}
          volumeMounts:
            - {name: config, mountPath: /etc/slicegate/config, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ quote . }}}}
      {{- end }}
{{- if and $root.Values.monitoring.serviceMonitor (not .isSubcommand) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- toYaml $monitored | nindent 2 }}
spec:
  selector:
    matchLabels: {{ toJson $selector }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if $root.Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $monitored | nindent 2 }}
spec:
  {{- include "slicegate.alerts" (list $root (printf "slicegate-%s" .component)) | nindent 2 }}
{{- end }}
{{- end -}}
