{{- if .Values.taskGroups.installCRDs }}
{{ .Files.Get "files/task-group-crds.yaml" }}
{{- end }}
