# Each checks the whole repository, as a change to values or to a patch can break another file.

# With the slicegate that is on PATH.
- id: slicegate
  name: slicegate
  description: Checks TPU workloads as the admission webhook would
  entry: slicegate run . --skip-other-yaml
  language: system
  pass_filenames: false
  always_run: true

# With the wheel that pyproject.toml names, which pre-commit installs.
- id: slicegate-wheel
  name: slicegate
  description: Checks TPU workloads as the admission webhook would
  entry: slicegate run . --skip-other-yaml
  language: python
  pass_filenames: false
  always_run: true
