summary: The slice is not running, and no other check knows why.
meaning: |
  The finding quotes the scheduler, or the pods' last warning. It is also given where a controller
  or the scheduler has done nothing for two minutes, and where pods have not started half an hour
  after they got their nodes.
command: doctor
base: pending-slice
wrong:
  set:
    Pod.status:
      conditions: [{type: PodScheduled, status: "False", message: volume node affinity conflict}]
