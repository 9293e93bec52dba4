summary: A Pathways head expects other slices than its workers make.
meaning: |
  The resource manager waits for `--instance_count` slices of the shape in `--instance_type`. An
  elastic setup may differ on purpose.
base: jobset
set:
  containers.0: {args: [--resource_manager_address=head:29001]}
  replicatedJobs.+:
    name: head
    template: {spec: {template: {spec: {containers: [{name: rm, image: pathways, args: [--instance_count=1]}]}}}}
wrong:
  set: {replicatedJobs.1.args: [--instance_count=2]}
