summary: The parties of a group changed after it started.
meaning: |
  A party's TaskResource is written once, so the change does not reach it. Delete the group, and
  create it again with the new parties.
command: run --policy task-group
base: task-group
set: {status: {phase: Reserving}}
old: {parties.1: {pods: [{name: trainer}]}}
wrong:
  set: {parties.1: {pods: [{name: other}]}}
right:
  set: {metadata: {labels: {team: a}}}
