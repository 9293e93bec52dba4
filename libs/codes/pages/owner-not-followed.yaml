summary: A Trial seems to own the pod through a kind that is not read.
meaning: |
  The pod gets no metrics collector, so its Trial will report no metrics. Add the owner's kind to
  the setting `ownerKinds` and to the policy's `contextAwareResources`, and let the policy's role
  get it.
command: run --policy katib-sidecar
base: katib-pod
context: katib-objects
wrong:
  settings:
    katib-sidecar: {ownerKinds: []}
