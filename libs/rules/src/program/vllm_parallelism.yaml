summary: vLLM's parallelism needs more devices than it has.
meaning: |
  The tensor, pipeline and data parallel sizes multiply to the devices that vLLM needs. With a pipeline,
  the tensor size must also fit one host. A chip is two devices on v3 and tpu7x.
base: jobset
set:
  containers.0: {command: [vllm, serve, model, --tensor-parallel-size=16]}
wrong:
  set: {command: [vllm, serve, model, --tensor-parallel-size=32]}
