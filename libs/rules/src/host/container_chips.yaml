summary: A container asks for a share of the host's chips that it cannot get.
meaning: |
  GKE's device plugin gives a container all chips of its host. Only on tpu7x may it also have 1 or 2.
  The pod is scheduled, and then fails with `UnexpectedAdmissionError`.
base: jobset
wrong:
  set:
    limits: {google.com/tpu: 2}
    containers.+: {name: second, image: "python:3.12", resources: {limits: {google.com/tpu: 2}}}
