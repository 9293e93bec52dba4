summary: Two workers of a slice have the same TPU_WORKER_ID.
meaning: |
  The slice hangs at its start. If the template sets the ID, remove it there. Otherwise the pods
  must be made anew, as a variable cannot change in a running pod. `plan` gives this error where the
  planned pods would have it.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.env.0.value: "0"
