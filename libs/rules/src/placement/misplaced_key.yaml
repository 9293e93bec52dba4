summary: A label, an annotation or a selector is misspelt, or in the wrong place.
meaning: |
  Kubernetes takes any key. A label or an annotation with a slip in it does nothing, and such a selector
  matches no node. Kueue reads the queue's name only from a label.
base: jobset
wrong:
  set: {nodeSelector: {cloud.google.com/reservaton-name: mine}}
