summary: The TPU webhook is not called for these pods.
meaning: |
  Its registration leaves them out by its rules, its object selector or its namespace selector, so
  their replacements will get no worker ID. The finding gives the least change that takes them in.
  If Helm owns the registration, make that change in its values.
command: doctor
base: [running-slice, registration]
wrong:
  set:
    webhooks.0: {objectSelector: {matchLabels: {tpu: enabled}}}
