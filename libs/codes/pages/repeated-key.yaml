summary: A map sets one key twice.
meaning: |
  The last value counts, as in kubectl, and the first is lost without a word. A `<<` also overrides
  the keys above it. Keep one of the two, or move the `<<` to the top of the map.
wrong:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n  name: dev\n"
right:
  text: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n"
