summary: The group's parties can never meet its quorum.
meaning: |
  A group starts when `minReservedMembers` parties are reserved. It needs at least one party, and a
  quorum from 1 to the number of parties.
command: run --policy task-group
base: task-group
wrong:
  set: {minReservedMembers: 3}
