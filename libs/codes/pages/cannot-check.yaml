summary: The document was read, but slicegate cannot make a request or a plan of it.
meaning: |
  The message names the cause, such as an AdmissionReview that lacks a part of its request, or a
  workload whose pods cannot be worked out. Nothing is known about the object, so the exit status
  is 2.
base: raycluster
wrong:
  request: {uid: null}
right:
  request: {}
