summary: An object asks for TPUs, and slicegate cannot judge its slices.
meaning: |
  Its kind or its version is not one that slicegate reads, or a TrainJob's runtime or an
  LLMInferenceService's config was not found. It may be right or wrong. If it makes a Job, a JobSet or a LeaderWorkerSet, that
  object is checked in the cluster.
base: jobset
wrong:
  set: {apiVersion: jobset.x-k8s.io/v1alpha1}
