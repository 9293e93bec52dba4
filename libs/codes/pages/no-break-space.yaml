summary: A key holds a no-break space.
meaning: |
  Text that is copied from a web page often has U+00A0 in place of spaces. It looks like
  indentation, but YAML takes it for a part of the key, so the field is lost. Type the spaces again.
wrong:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n  labels:\n  \_\_team: a\n"
right:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n  labels:\n    team: a\n"
