policies:
  - name: stored
    module: tpu-pod.wasm
    settings: {lookup: confirm, headlessService: current}
    contextAwareResources: [{apiVersion: v1, kind: Pod}]
  - name: shapes
    module: ray-topology
    mode: monitor
  - name: job-key
    mode: protect
    settings: {locationHint: cell-b}
