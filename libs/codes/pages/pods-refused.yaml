summary: The API server refuses the slice's pods or Jobs.
meaning: |
  The workload was accepted, but what its controller makes of it is not. The finding quotes the
  refusal, from an event or a condition. It often comes from GKE's own webhook, or is about a name
  that is too long.
command: doctor
base: raycluster
wrong:
  set:
    status:
      conditions:
        - {type: ReplicaFailure, status: "True", message: no PriorityClass with name high was found}
