summary: A pod runs, and does not become ready.
meaning: |
  It has been `Running` and not ready for over an hour, and for longer than its own `startupProbe`
  allows. Either the program hangs at its start, or the readiness probe has the wrong port or path.
  Until then the slice is `starting`, since a model may still be loading.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.status:
      conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T08:00:00Z"}]
