{{- if .Values.taskGroups.enabled }}
{{- $values := .Values.taskGroups }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "slicegate.taskGroups.metadata" . | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      {{- include "slicegate.selectorLabels" (list . "task-groups") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "slicegate.labels" (list . "task-groups") | nindent 8 }}
        {{- with $values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "slicegate.taskGroups.name" . }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      {{- range $key, $value := pick $values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: task-groups
          image: {{ include "slicegate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [slicegate-task-groups]
          args:
            - --mode={{ include "slicegate.taskGroups.mode" . }}
            - --leader-elect
            - --leader-elect-resource-namespace={{ .Release.Namespace }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            timeoutSeconds: 5
          resources: {{ toJson $values.resources }}
          securityContext: {{ toJson .Values.securityContext }}
{{- end }}
