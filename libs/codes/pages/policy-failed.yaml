summary: A policy's module crashed or passed a limit.
meaning: |
  The object was not judged, so it is denied. The message names the policy and the cause. For a
  built-in policy, that is a fault of slicegate or of a machine that has stalled.
wrong:
  words: A module that runs into a trap, or never ends.
right:
  words: A module that answers within its limits.
test: a_trap_is_named
