job-key:
  forceOnDemand: true
  locationHint: cell-a
  scope: all
katib-sidecar:
  katibNamespace: tuning
  dbManagerAddress: db.tuning:6789
  collectors:
    - kind: StdOut
      image: registry.example/collector:1
      imagePullPolicy: Always
      resources: {limits: {cpu: "1"}}
      waitAllProcesses: false
  injectSecurityContext: true
  wrapping: join
  imageCommands:
    registry.example/fit: {entrypoint: [python, fit.py], cmd: [--epochs=1]}
  imageLookup: false
  ownerKinds: [{apiVersion: batch/v1, kind: Job}]
ray-topology: {}
task-group:
  mode: gates
tpu-pod:
  lookup: fence
  headlessService: legacy
