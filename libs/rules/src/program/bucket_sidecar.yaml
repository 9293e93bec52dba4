summary: A pod mounts a bucket, and does not ask for its sidecar.
meaning: |
  GKE adds the sidecar of Cloud Storage FUSE only to a pod with the annotation `gke-gcsfuse/volumes: "true"`.
  Without it the pod stays in `ContainerCreating`. The annotation belongs to the pod's template, and not to the workload.
base: jobset
set:
  template.template.spec:
    volumes: [{name: data, csi: {driver: gcsfuse.csi.storage.gke.io, volumeAttributes: {bucketName: data}}}]
wrong: {}
right:
  set: {template.template: {metadata: {annotations: {gke-gcsfuse/volumes: "true"}}}}
