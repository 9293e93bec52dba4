summary: A document is not a Kubernetes object, or the input holds none.
meaning: |
  An object needs an `apiVersion` and a `kind`. Other YAML, such as Helm values, is passed over in a
  folder, and with `--skip-other-yaml`. Empty input is an error too, so that a `helm template` that
  failed in a pipe does not pass for a clean one.
wrong:
  text: "kind: Namespace\nmetadata:\n  name: ml\n"
right:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n"
