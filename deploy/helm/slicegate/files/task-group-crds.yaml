# For clusters without Kuscia. They take the same objects as Kuscia's CRDs of these names.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: taskresourcegroups.kuscia.secretflow
  annotations: {helm.sh/resource-policy: keep}
spec:
  group: kuscia.secretflow
  scope: Cluster
  names: {kind: TaskResourceGroup, plural: taskresourcegroups, shortNames: [trg]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Quorum, type: integer, jsonPath: .spec.minReservedMembers}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Problem, type: string, jsonPath: '.status.conditions[?(@.status=="False")].reason'}
      schema:
        openAPIV3Schema:
          description: Makes the pods of several parties start together.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [initiator, minReservedMembers]
              properties:
                initiator: {type: string, description: The domain of the party that starts the task.}
                minReservedMembers: {type: integer, minimum: 1, description: How many parties must be ready.}
                lifecycleSeconds: {type: integer, description: From creation to expiry. 300 if unset.}
                retryIntervalSeconds: {type: integer, description: Between attempts. 30 if unset.}
                resourceReservedSeconds: {type: integer, description: How long Kuscia's scheduler holds nodes.}
                parties:
                  description: The parties whose pods are in this cluster.
                  type: array
                  items: &party
                    type: object
                    required: [domainID]
                    properties:
                      domainID: {type: string, description: The party's namespace.}
                      role: {type: string, description: Copied to the party's TaskResource.}
                      taskResourceName: {type: string, description: Generated if unset.}
                      minReservedPods: {type: integer, description: How many pods make the party ready. All if unset.}
                      pods:
                        type: array
                        items: {type: object, required: [name], properties: {name: {type: string}}}
                outOfControlledParties:
                  description: Partners in other clusters. Each must state minReservedPods.
                  type: array
                  items: *party
            status:
              type: object
              required: [phase]
              properties:
                phase:
                  type: string
                  description: Pending, Creating, Reserving, ReserveFailed, Reserved or Failed.
                retryCount: {type: integer, description: The attempts after the first.}
                startTime: &time {type: string, format: date-time}
                lastTransitionTime: *time
                completionTime: *time
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      lastTransitionTime: *time
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: taskresources.kuscia.secretflow
  annotations: {helm.sh/resource-policy: keep}
spec:
  group: kuscia.secretflow
  scope: Namespaced
  names: {kind: TaskResource, plural: taskresources, shortNames: [tr]}
  versions:
    # No status subresource: Kuscia's programs write the status with the object.
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Minimum, type: integer, jsonPath: .spec.minReservedPods}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: One party's share of a TaskResourceGroup. The controller makes it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [minReservedPods]
              properties:
                initiator: {type: string}
                role: {type: string}
                minReservedPods: {type: integer, minimum: 1}
                resourceReservedSeconds: {type: integer}
                pods:
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      resources:
                        description: What the whole pod asks of a node.
                        type: object
                        properties:
                          requests: &amounts
                            type: object
                            additionalProperties: {x-kubernetes-int-or-string: true}
                          limits: *amounts
            status:
              type: object
              required: [phase]
              properties:
                phase: {type: string, description: "Reserving, Reserved, Schedulable or Failed."}
                startTime: &time {type: string, format: date-time}
                lastTransitionTime: *time
                completionTime: *time
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      lastTransitionTime: *time
