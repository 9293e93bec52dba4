{{/* Generated from policies/ by `cargo run -p xtask generate`. Do not edit. */}}
{{- define "slicegate.builtIns" -}}
job-key katib-sidecar ray-topology slice-selector task-group tpu-limits tpu-pod workload-topology
{{- end -}}
