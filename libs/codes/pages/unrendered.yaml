summary: A chart, an overlay or a patch was not rendered, so it was not checked.
meaning: |
  What a template or a patch leaves out is unknown. Name the chart or the overlay under `render` in
  `.slicegate.yaml`, and `slicegate run .` checks what it renders to. Or pipe that in:
  `kubectl kustomize FOLDER | slicegate run`.
base: jobset
wrong:
  set: {image: null, parallelism: null, completions: null}
