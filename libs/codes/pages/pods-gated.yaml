summary: The pods have a scheduling gate that nothing has removed.
meaning: |
  The scheduler ignores a pod until all its `schedulingGates` are gone. Look at the controller that
  the gate is named after. Removing it by hand would skip what that controller waits for.
command: doctor
base: pending-slice
wrong:
  set:
    Pod.spec: {schedulingGates: [{name: example.com/approval}]}
