summary: The file is not text that YAML or JSON allows.
meaning: |
  It is compressed, holds a control character, or has bytes in a value that are not UTF-8. UTF-16
  is read only with its byte-order mark, and UTF-32 not at all. Unpack it, or save it as UTF-8.
  Colour codes copied from a terminal are a common cause.
wrong:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: \e[1mml\n"
right:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n"
