summary: The image is built for other hardware.
meaning: |
  vLLM has an image for each kind of hardware, and only `vllm/vllm-tpu` finds a TPU.
base: jobset
set: {image: "vllm/vllm-tpu:latest"}
wrong:
  set: {image: "vllm/vllm-openai:latest"}
