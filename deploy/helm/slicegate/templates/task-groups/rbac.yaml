{{- if .Values.taskGroups.enabled }}
{{- $name := include "slicegate.taskGroups.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slicegate.taskGroups.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "slicegate.taskGroups.clusterMetadata" . | nindent 2 }}
rules:
  - apiGroups: [kuscia.secretflow]
    resources: [taskresourcegroups]
    verbs: [get, list, watch, patch]
  - apiGroups: [kuscia.secretflow]
    resources: [taskresourcegroups/status]
    verbs: [patch]
  # Some clusters demand this of whoever sets blockOwnerDeletion.
  - apiGroups: [kuscia.secretflow]
    resources: [taskresourcegroups/finalizers]
    verbs: [update]
  - apiGroups: [kuscia.secretflow]
    resources: [taskresources]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "slicegate.taskGroups.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "slicegate.taskGroups.metadata" . | nindent 2 }}
rules:
  # A rule cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [slicegate-task-groups]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "slicegate.taskGroups.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
