summary: A document is not valid YAML or JSON.
meaning: |
  The finding marks the mistake, such as a tab in the indentation or a key without its colon. The
  other documents of the file are still checked, and the exit status is 2. A Helm template is not
  YAML until it is rendered: check the output of `helm template`, and leave the templates out with
  `--exclude`.
wrong:
  text: "apiVersion: v1\nkind: Namespace\nmetadata\n  name: ml\n"
right:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n"
