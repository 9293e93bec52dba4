summary: A pod of the slice was ended from outside, and has not been replaced.
meaning: |
  The kubelet evicted or refused it, its node shut down, or it was preempted.
  `UnexpectedAdmissionError` means that it asked for only some of the chips of its node.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.status: {phase: Failed, reason: Evicted}
