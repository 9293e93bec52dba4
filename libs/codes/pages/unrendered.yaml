summary: The file is a Kustomization or a patch, and not a whole workload.
meaning: |
  What a patch leaves out is unknown, so nothing in it was checked. Check what it renders to:
  `kubectl kustomize FOLDER | slicegate run`.
base: jobset
wrong:
  set: {image: null, parallelism: null, completions: null}
