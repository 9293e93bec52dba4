summary: The training program is unknown, so it cannot be wrapped.
meaning: |
  The collector learns that training has ended from a shell around the program, and that shell has
  to name the program. Set `command` in the container, or list the image in the setting
  `imageCommands`.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
wrong:
  set: {containers.0: {command: null}}
