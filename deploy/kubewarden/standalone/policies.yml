# Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
job-key:
  module: registry://${REGISTRY}/job-key:v0.1.0
  allowedToMutate: true
  timeoutEvalSeconds: 8
  contextAwareResources: []
  hostCapabilities: []
  policyMode: protect
  settings: {}
katib-sidecar:
  module: registry://${REGISTRY}/katib-sidecar:v0.1.0
  allowedToMutate: true
  timeoutEvalSeconds: 8
  contextAwareResources:
  - apiVersion: v1
    kind: ConfigMap
  - apiVersion: argoproj.io/v1alpha1
    kind: Workflow
  - apiVersion: batch/v1
    kind: Job
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: kubeflow.org/v1
    kind: MPIJob
  - apiVersion: kubeflow.org/v1
    kind: PyTorchJob
  - apiVersion: kubeflow.org/v1
    kind: TFJob
  - apiVersion: kubeflow.org/v1
    kind: XGBoostJob
  - apiVersion: kubeflow.org/v1beta1
    kind: Suggestion
  - apiVersion: kubeflow.org/v1beta1
    kind: Trial
  - apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
  - apiVersion: tekton.dev/v1
    kind: PipelineRun
  - apiVersion: tekton.dev/v1
    kind: TaskRun
  - apiVersion: tekton.dev/v1beta1
    kind: PipelineRun
  - apiVersion: tekton.dev/v1beta1
    kind: TaskRun
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainJob
  hostCapabilities:
  - kubernetes/get_resource
  - oci/v1/oci_manifest_config
  policyMode: protect
  settings: {}
ray-topology:
  module: registry://${REGISTRY}/ray-topology:v0.1.0
  allowedToMutate: false
  timeoutEvalSeconds: 8
  contextAwareResources:
  - apiVersion: cloud.google.com/v1
    kind: ComputeClass
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ResourceFlavor
  hostCapabilities:
  - kubernetes/get_resource
  policyMode: protect
  settings: {}
slice-selector:
  module: registry://${REGISTRY}/slice-selector:v0.1.0
  allowedToMutate: true
  timeoutEvalSeconds: 8
  contextAwareResources:
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  hostCapabilities:
  - kubernetes/get_resource
  policyMode: protect
  settings: {}
task-group:
  module: registry://${REGISTRY}/task-group:v0.1.0
  allowedToMutate: true
  timeoutEvalSeconds: 8
  contextAwareResources: []
  hostCapabilities: []
  policyMode: protect
  settings: {}
tpu-limits:
  module: registry://${REGISTRY}/tpu-limits:v0.1.0
  allowedToMutate: false
  timeoutEvalSeconds: 8
  contextAwareResources:
  - apiVersion: apps/v1
    kind: DaemonSet
  - apiVersion: apps/v1
    kind: Deployment
  - apiVersion: apps/v1
    kind: ReplicaSet
  - apiVersion: apps/v1
    kind: StatefulSet
  - apiVersion: batch/v1
    kind: CronJob
  - apiVersion: batch/v1
    kind: Job
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  - apiVersion: pathways-job.pathways.domain/v1
    kind: PathwaysJob
  - apiVersion: ray.io/v1
    kind: RayCluster
  - apiVersion: ray.io/v1
    kind: RayCronJob
  - apiVersion: ray.io/v1
    kind: RayJob
  - apiVersion: ray.io/v1
    kind: RayService
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaimTemplate
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceService
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceServiceConfig
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceServiceConfig
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
  - apiVersion: v1
    kind: Pod
  - apiVersion: v1
    kind: ReplicationController
  hostCapabilities:
  - kubernetes/can_i
  - kubernetes/get_resource
  policyMode: protect
  settings:
    rules: []
tpu-pod:
  module: registry://${REGISTRY}/tpu-pod:v0.1.0
  allowedToMutate: true
  timeoutEvalSeconds: 8
  contextAwareResources:
  - apiVersion: v1
    kind: Pod
  - apiVersion: v1
    kind: Service
  - apiVersion: v1
    kind: Node
  - apiVersion: ray.io/v1
    kind: RayCluster
  - apiVersion: cloud.google.com/v1
    kind: ComputeClass
  hostCapabilities:
  - kubernetes/get_resource
  - kubernetes/list_resources_all
  - kubernetes/list_resources_by_namespace
  policyMode: protect
  settings: {}
workload-topology:
  module: registry://${REGISTRY}/workload-topology:v0.1.0
  allowedToMutate: false
  timeoutEvalSeconds: 8
  contextAwareResources:
  - apiVersion: apps/v1
    kind: Deployment
  - apiVersion: apps/v1
    kind: StatefulSet
  - apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
  - apiVersion: v1
    kind: Service
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta2
    kind: ResourceClaimTemplate
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaimTemplate
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
  - apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceServiceConfig
  - apiVersion: serving.kserve.io/v1alpha1
    kind: LLMInferenceServiceConfig
  - apiVersion: cloud.google.com/v1
    kind: ComputeClass
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: LocalQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ClusterQueue
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ResourceFlavor
  hostCapabilities:
  - kubernetes/get_resource
  policyMode: monitor
  settings: {}
