summary: KubeRay would store the resource and build nothing from it.
meaning: |
  KubeRay checks a resource only after the API server has stored it, and reports a fault as an
  event. No pod appears.

  Each release checks more, so this is a warning, and the message names the first release that
  refuses it.
base: raycluster
wrong:
  set:
    workerGroupSpecs.0: {minReplicas: 3, maxReplicas: 1}
right:
  set:
    workerGroupSpecs.0: {minReplicas: 1, maxReplicas: 3}
