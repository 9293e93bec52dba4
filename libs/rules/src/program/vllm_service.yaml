summary: A Service named vllm makes vLLM crash.
meaning: |
  Kubernetes tells each pod of every Service in its namespace, in variables such as `VLLM_PORT=tcp://…`.
  vLLM takes that one for its own setting. Set `enableServiceLinks: false`, or rename the Service.
base:
  - {apiVersion: v1, kind: Service, metadata: {name: vllm}, spec: {ports: [{port: 8000}]}}
  - jobset
set:
  containers.0: {command: [vllm, serve, model]}
wrong: {}
right:
  set: {template.template.spec: {enableServiceLinks: false}}
