# A dump of a cluster, cut to what doctor reads. Two pods of another team hold half of pool-b,
# so the Job "finetune" never gets its four hosts. `slicegate doctor --live --dump FILE` writes one.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: a-0
      labels: &pool-a
        cloud.google.com/gke-nodepool: pool-a
        cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
        cloud.google.com/gke-tpu-topology: 4x4
    status: &node
      allocatable: { cpu: 180, memory: 700Gi, google.com/tpu: 4 }
      conditions: [{ type: Ready, status: "True" }]
  - apiVersion: v1
    kind: Node
    metadata:
      name: a-1
      labels: *pool-a
    status: *node
  - apiVersion: v1
    kind: Node
    metadata:
      name: a-2
      labels: *pool-a
    status: *node
  - apiVersion: v1
    kind: Node
    metadata:
      name: a-3
      labels: *pool-a
    status: *node
  - apiVersion: v1
    kind: Node
    metadata:
      name: b-0
      labels: &pool-b
        cloud.google.com/gke-nodepool: pool-b
        cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
        cloud.google.com/gke-tpu-topology: 4x4
    status: *node
  - apiVersion: v1
    kind: Node
    metadata:
      name: b-1
      labels: *pool-b
    status: *node
  - apiVersion: v1
    kind: Node
    metadata:
      name: b-2
      labels: *pool-b
    status: *node
  - apiVersion: v1
    kind: Node
    metadata:
      name: b-3
      labels: *pool-b
    status: *node
  - apiVersion: v1
    kind: Service
    metadata: { name: pretrain, namespace: ml }
    spec: { clusterIP: None, selector: { job-name: pretrain } }
  - apiVersion: batch/v1
    kind: Job
    metadata: { name: pretrain, namespace: ml }
    spec:
      completionMode: Indexed
      parallelism: 4
      completions: 4
      template:
        spec: &pretrain
          subdomain: pretrain
          restartPolicy: Never
          nodeSelector: &selector
            cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
            cloud.google.com/gke-tpu-topology: 4x4
          containers:
            - &container
              name: worker
              image: registry.example/ml/train
              resources: { limits: { google.com/tpu: 4 } }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: pretrain-0
      namespace: ml
      labels:
        {
          job-name: pretrain,
          batch.kubernetes.io/job-name: pretrain,
          batch.kubernetes.io/job-completion-index: "0",
        }
      ownerReferences:
        &pretrain-owner [{ apiVersion: batch/v1, kind: Job, name: pretrain, controller: true }]
    spec:
      <<: *pretrain
      hostname: pretrain-0
      nodeName: a-0
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "0" }
            - &pretrain-hosts
              name: TPU_WORKER_HOSTNAMES
              value: pretrain-0.pretrain,pretrain-1.pretrain,pretrain-2.pretrain,pretrain-3.pretrain
    status: { phase: Running }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: pretrain-1
      namespace: ml
      labels:
        {
          job-name: pretrain,
          batch.kubernetes.io/job-name: pretrain,
          batch.kubernetes.io/job-completion-index: "1",
        }
      ownerReferences: *pretrain-owner
    spec:
      <<: *pretrain
      hostname: pretrain-1
      nodeName: a-1
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "1" }
            - *pretrain-hosts
    status: { phase: Running }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: pretrain-2
      namespace: ml
      labels:
        {
          job-name: pretrain,
          batch.kubernetes.io/job-name: pretrain,
          batch.kubernetes.io/job-completion-index: "2",
        }
      ownerReferences: *pretrain-owner
    spec:
      <<: *pretrain
      hostname: pretrain-2
      nodeName: a-2
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "2" }
            - *pretrain-hosts
    status: { phase: Running }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: pretrain-3
      namespace: ml
      labels:
        {
          job-name: pretrain,
          batch.kubernetes.io/job-name: pretrain,
          batch.kubernetes.io/job-completion-index: "3",
        }
      ownerReferences: *pretrain-owner
    spec:
      <<: *pretrain
      hostname: pretrain-3
      nodeName: a-3
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "3" }
            - *pretrain-hosts
    status: { phase: Running }
  - apiVersion: v1
    kind: Service
    metadata: { name: finetune, namespace: ml }
    spec: { clusterIP: None, selector: { job-name: finetune } }
  - apiVersion: batch/v1
    kind: Job
    metadata: { name: finetune, namespace: ml }
    spec:
      completionMode: Indexed
      parallelism: 4
      completions: 4
      template:
        spec: &finetune
          subdomain: finetune
          restartPolicy: Never
          nodeSelector: *selector
          containers: [*container]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: finetune-0
      namespace: ml
      labels:
        {
          job-name: finetune,
          batch.kubernetes.io/job-name: finetune,
          batch.kubernetes.io/job-completion-index: "0",
        }
      ownerReferences:
        &finetune-owner [{ apiVersion: batch/v1, kind: Job, name: finetune, controller: true }]
    spec:
      <<: *finetune
      hostname: finetune-0
      nodeName: b-0
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "0" }
            - &finetune-hosts
              name: TPU_WORKER_HOSTNAMES
              value: finetune-0.finetune,finetune-1.finetune,finetune-2.finetune,finetune-3.finetune
    status: { phase: Running }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: finetune-1
      namespace: ml
      labels:
        {
          job-name: finetune,
          batch.kubernetes.io/job-name: finetune,
          batch.kubernetes.io/job-completion-index: "1",
        }
      ownerReferences: *finetune-owner
    spec:
      <<: *finetune
      hostname: finetune-1
      nodeName: b-1
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "1" }
            - *finetune-hosts
    status: { phase: Running }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: finetune-2
      namespace: ml
      labels:
        {
          job-name: finetune,
          batch.kubernetes.io/job-name: finetune,
          batch.kubernetes.io/job-completion-index: "2",
        }
      ownerReferences: *finetune-owner
    spec:
      <<: *finetune
      hostname: finetune-2
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "2" }
            - *finetune-hosts
    status: { phase: Pending }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: finetune-3
      namespace: ml
      labels:
        {
          job-name: finetune,
          batch.kubernetes.io/job-name: finetune,
          batch.kubernetes.io/job-completion-index: "3",
        }
      ownerReferences: *finetune-owner
    spec:
      <<: *finetune
      hostname: finetune-3
      containers:
        - <<: *container
          env:
            - { name: TPU_WORKER_ID, value: "3" }
            - *finetune-hosts
    status: { phase: Pending }
  - apiVersion: v1
    kind: Pod
    metadata: { name: notebook-1, namespace: research }
    spec: { nodeName: b-2, containers: [*container] }
    status: { phase: Running }
  - apiVersion: v1
    kind: Pod
    metadata: { name: notebook-2, namespace: research }
    spec: { nodeName: b-3, containers: [*container] }
    status: { phase: Running }
