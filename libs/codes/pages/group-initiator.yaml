summary: The group's initiator is missing, or is none of its parties.
meaning: |
  The initiator's cluster counts the quorum. A group without one is denied. One that names no party
  is admitted with a warning, since a misspelt name makes the group wait for another cluster. Set it
  to the `domainID` of the party that starts the task.
command: run --policy task-group
base: task-group
wrong:
  set: {initiator: bnak}
