summary: sglang-jax's flags do not fit the slice.
meaning: |
  `--tp-size` must be all devices of the slice, and `--nnodes` its hosts. `--dp-size` splits those
  devices, so it must divide them. Several hosts also need `--dist-init-addr`.
base: jobset
set:
  containers.0: {command: [python3, -m, sgl_jax.launch_server, --nnodes=4, --dist-init-addr=first:10011, --tp-size=16]}
wrong:
  set: {command: [python3, -m, sgl_jax.launch_server, --nnodes=4, --dist-init-addr=first:10011, --tp-size=4]}
