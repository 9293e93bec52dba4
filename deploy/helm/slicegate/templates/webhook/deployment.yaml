{{- if include "slicegate.webhook.policies" . }}
{{- $webhook := .Values.webhook }}
{{- $mountsCertificate := ne (include "slicegate.webhook.issuer" .) "server" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "slicegate.webhook.metadata" . | nindent 2 }}
spec:
  replicas: {{ $webhook.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "slicegate.selectorLabels" (list . "webhook") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "slicegate.labels" (list . "webhook") | nindent 8 }}
        {{- with $webhook.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        # The config reloads live, but a kubelet may take a minute to bring it. With new pods,
        # `helm upgrade --wait` ends when it is in force, and fails if it is bad.
        checksum/config: {{ include (print .Template.BasePath "/webhook/config.yaml") . | sha256sum | quote }}
        {{- with $webhook.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "slicegate.webhook.name" . }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $key, $value := pick $webhook "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "slicegate.selectorLabels" (list . "webhook") | nindent 14 }}
      containers:
        - name: webhook
          image: {{ include "slicegate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --bind-address=:{{ $webhook.port }}
            - --metrics-address=:{{ $webhook.metricsPort }}
            {{- if $mountsCertificate }}
            - --tls-cert-file=/etc/slicegate/tls/tls.crt
            - --tls-private-key-file=/etc/slicegate/tls/tls.key
            {{- else }}
            - --certificate-secret={{ .Release.Namespace }}/{{ include "slicegate.webhook.secretName" . }}
            - --webhook-name={{ include "slicegate.webhook.name" . }}
            {{- end }}
            {{- if .Values.certificates.clientCABundle }}
            - --client-ca-file=/etc/slicegate/config/client-ca.crt
            {{- end }}
            - --config=/etc/slicegate/config/config.yaml
            {{- range include "slicegate.webhook.verificationArgs" . | fromYamlArray }}
            - {{ . }}
            {{- end }}
            - --shutdown-delay=5
            {{- range $webhook.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: XDG_CACHE_HOME, value: /var/cache}
            {{- with $webhook.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: https, containerPort: {{ $webhook.port }}}
            - {name: metrics, containerPort: {{ $webhook.metricsPort }}}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml $webhook.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            {{- if $mountsCertificate }}
            - {name: tls, mountPath: /etc/slicegate/tls, readOnly: true}
            {{- end }}
            - {name: config, mountPath: /etc/slicegate/config, readOnly: true}
            - {name: cache, mountPath: /var/cache}
            {{- with $webhook.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- if $mountsCertificate }}
        - name: tls
          secret:
            secretName: {{ include "slicegate.webhook.secretName" . | quote }}
        {{- end }}
        - name: config
          configMap:
            name: {{ include "slicegate.webhook.name" . }}
        - name: cache
          emptyDir: {}
        {{- with $webhook.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
