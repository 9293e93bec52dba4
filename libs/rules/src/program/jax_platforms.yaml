summary: JAX_PLATFORMS keeps JAX off the chips.
meaning: |
  JAX computes on the first platform in the list. With `cpu` there, the job runs, very slowly, and its chips are idle.
base: jobset
set:
  containers.0: {env: [{name: JAX_PLATFORMS, value: "tpu,cpu"}]}
wrong:
  set: {env.0.value: "cpu,tpu"}
