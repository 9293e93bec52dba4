summary: "This host cannot run tpu-pod with lookup: confirm."
meaning: |
  With lookup: confirm, tpu-pod asks the API server itself whether a slot is free. Only slicegate's
  own server offers such a list. Under Kubewarden, every list comes from a cache.

  Remove the setting, and each host uses the lookup that is safe in it.
wrong:
  words: "Under Kubewarden, tpu-pod has the setting lookup: confirm."
right:
  words: "Under Kubewarden, tpu-pod has no setting lookup, or lookup: fence."
test: each_host_has_its_own_default_and_confirm_needs_ours
