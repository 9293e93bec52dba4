# pre-commit cannot install from a Cargo workspace, so the hook runs the slicegate on PATH.
- id: slicegate
  name: slicegate
  description: Checks Ray and TPU manifests as the admission webhook would
  entry: slicegate run --skip-other-yaml
  language: system
  types: [yaml]
  # Helm templates are not YAML until they are rendered.
  exclude: (^|/)templates/
  # Each object is context for those after it.
  require_serial: true
