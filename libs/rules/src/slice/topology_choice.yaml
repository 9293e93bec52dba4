summary: A node affinity allows several topologies.
meaning: |
  GKE refuses such a pod, and one number of pods cannot fit slices of different sizes.
base: jobset
wrong:
  set:
    nodeSelector: {cloud.google.com/gke-tpu-topology: null}
    replicatedJobs.template.spec.template.spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: cloud.google.com/gke-tpu-topology, operator: In, values: [4x4, 4x8]}
