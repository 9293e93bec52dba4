summary: Two groups of a workload have the same name.
meaning: |
  The names of Jobs, pods and slices are made from the name of their worker group or replicated job.
  Those of the two groups would clash.
base: jobset
wrong:
  set:
    replicatedJobs.+:
      name: workers
      template: {spec: {template: {spec: {containers: [{name: head, image: python:3.12}]}}}}
