summary: A pod names a Secret, a ConfigMap or a claim that does not exist.
meaning: |
  The pod shows `CreateContainerConfigError`, stays in `ContainerCreating` with `FailedMount`, or stays
  `Pending`. Create the object in the workload's namespace, and the pods start by themselves.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.status:
      phase: Pending
      containerStatuses:
        - name: worker
          state: {waiting: {reason: CreateContainerConfigError, message: secret "hf-token" not found}}
