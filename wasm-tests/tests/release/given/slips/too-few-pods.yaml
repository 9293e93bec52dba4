# A JobSet with two pods for a slice of four hosts. It would hang, and is denied.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
  annotations:
    # Each slice gets a node pool to itself.
    alpha.jobset.sigs.k8s.io/exclusive-topology: cloud.google.com/gke-nodepool
spec:
  failurePolicy:
    maxRestarts: 3
  replicatedJobs:
    - name: workers
      replicas: 1
      template:
        spec:
          parallelism: 2
          completions: 2
          completionMode: Indexed
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              nodeSelector:
                cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
                cloud.google.com/gke-tpu-topology: 4x4
              containers:
                - name: worker
                  image: python:3.12
                  command: [sh, -c]
                  args:
                    - pip install 'jax[tpu]' && python -c 'import jax; print(jax.devices())'
                  resources:
                    limits:
                      google.com/tpu: 4
