apiVersion: v1
kind: Node
metadata:
  name: mock-gone-c4d7bda47dd1-0
  labels:
    google.com/nodepool-manager: slicegate-provisioner
    google.com/tpu-provisioner-job-key: c4d7bda47dd1a959d729136021f257c897992638
    google.com/tpu-provisioner-jobset-name: gone
    google.com/tpu-provisioner-jobset-namespace: default
    google.com/tpu-provisioner-parent-kind: job
    google.com/tpu-provisioner-parent-name: gone-workers-0
    google.com/tpu-provisioner-parent-namespace: default
    job-key: c4d7bda47dd1a959d729136021f257c897992638
    slicegate.io/mock-pool: gone-c4d7bda47dd1
    cloud.google.com/gke-nodepool: gone-c4d7bda47dd1
  annotations:
    slicegate.io/mock-pool-config: '[{"machine_type":"ct6e-standard-4t","placement":null,"spot":false,"reservation":null,"networks":[]},{"google.com/nodepool-manager":"slicegate-provisioner","google.com/tpu-provisioner-job-key":"c4d7bda47dd1a959d729136021f257c897992638","google.com/tpu-provisioner-jobset-name":"gone","google.com/tpu-provisioner-jobset-namespace":"default","google.com/tpu-provisioner-parent-kind":"job","google.com/tpu-provisioner-parent-name":"gone-workers-0","google.com/tpu-provisioner-parent-namespace":"default","job-key":"c4d7bda47dd1a959d729136021f257c897992638"}]'
