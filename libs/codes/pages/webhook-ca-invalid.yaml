summary: The TPU webhook's registration holds no certificate to trust.
meaning: |
  The `caBundle` is empty for a webhook behind a Service, or is not a PEM certificate in base64.
  Each call to the webhook fails. With cert-manager, see that its CA injector runs.
command: doctor
base: registration
wrong:
  set:
    clientConfig.caBundle: bm90IGEgY2VydGlmaWNhdGU=
