summary: The pod's owners cannot be followed to their end.
meaning: |
  The policy walks up `ownerReferences` to find a Trial. Owners that form a cycle end the walk with
  a warning, and the pod gets no collector. A reference without its kind or name, or more than 16
  owners, denies the pod. Mend the references.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
wrong:
  set:
    Job.ownerReferences: [{apiVersion: batch/v1, kind: Job, name: tune-a1, uid: job}]
