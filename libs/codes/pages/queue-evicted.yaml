summary: Kueue has taken back the admission of the workload.
meaning: |
  The finding gives Kueue's reason: preemption, pods that were not ready in time, a failed admission
  check, failed nodes or deactivation. All but a deactivated workload are queued again.
command: doctor
base: [jobset, queue-entry]
wrong:
  set:
    conditions.+: {type: Evicted, status: "True", reason: PodsReadyTimeout}
