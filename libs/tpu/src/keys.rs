//! The names of resources, labels, selectors and annotations.

pub const TPU_RESOURCE: &str = "google.com/tpu";

/// Starts the names of GKE's node labels.
pub const GKE_PREFIX: &str = "cloud.google.com/";
pub const ACCELERATOR: &str = "cloud.google.com/gke-tpu-accelerator";
pub const TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
pub const NODE_POOL: &str = "cloud.google.com/gke-nodepool";
pub const COMPUTE_CLASS: &str = "cloud.google.com/compute-class";
pub const SPOT: &str = "cloud.google.com/gke-spot";
pub const RESERVATION_NAME: &str = "cloud.google.com/reservation-name";
pub const RESERVATION_PROJECT: &str = "cloud.google.com/reservation-project";
pub const LOCATION_HINT: &str = "cloud.google.com/gke-location-hint";
/// Node label: the chips of the node.
pub const ACCELERATOR_COUNT: &str = "cloud.google.com/gke-accelerator-count";
pub const PLACEMENT_POLICY: &str = "cloud.google.com/placement-policy-name";
/// Node label of the pools that a scheduler joins into slices.
pub const TOPOLOGY_MODE: &str = "cloud.google.com/gke-accelerator-topology-mode";
pub const FLEX_START: &str = "cloud.google.com/gke-flex-start";
pub const NODE_POOL_GROUP: &str = "cloud.google.com/gke-nodepool-group-name";
pub const WORKLOAD_TYPE: &str = "cloud.google.com/gke-workload-type";
/// Pod annotation: `"true"` turns off GKE's own check of TPU selectors.
pub const SKIP_GKE_CHECK: &str = "cloud.google.com/skip-tpu-webhook-check";

/// Pod annotation: the slice's own topology, where the selector names the pool's or is absent.
pub const SLICE_TOPOLOGY: &str = "cloud.google.com/gke-tpu-slice-topology";
/// Node label: the Slice object that the node is in.
pub const TPU_SLICE: &str = "cloud.google.com/gke-tpu-slice";
/// Starts the node labels `<topology>-id` and `<topology>-state` of a dynamic slice's partitions.
pub const PARTITION_PREFIX: &str = "cloud.google.com/gke-tpu-partition-";
/// Starts the node labels `<topology>-id` of static sub-slices.
pub const SUB_SLICE_PREFIX: &str = "cloud.google.com/gke-tpu-slice-";
/// Node labels: where the machine stands, from the smallest domain to the largest.
pub const TOPOLOGY_HOST: &str = "cloud.google.com/gce-topology-host";
pub const TOPOLOGY_SUBBLOCK: &str = "cloud.google.com/gce-topology-subblock";
pub const TOPOLOGY_BLOCK: &str = "cloud.google.com/gce-topology-block";

/// The driver for dynamic resource allocation, and its DeviceClass.
pub const DRA_DRIVER: &str = "tpu.google.com";
/// Node label: `"true"` where that driver takes the place of the device plugin.
pub const DRA_NODE: &str = "cloud.google.com/gke-tpu-dra-driver";
/// The node labels of that driver outside GKE.
pub const DRA_ACCELERATOR: &str = "tpu.google.com/accelerator";
pub const DRA_CHIP_COUNT: &str = "tpu.google.com/chip-count";
pub const DRA_TOPOLOGY: &str = "tpu.google.com/topology";

pub const RAY_CLUSTER: &str = "ray.io/cluster";
pub const RAY_GROUP: &str = "ray.io/group";
pub const RAY_NODE_TYPE: &str = "ray.io/node-type";
pub const RAY_REPLICA_INDEX: &str = "ray.io/worker-group-replica-index";
pub const RAY_REPLICA_NAME: &str = "ray.io/worker-group-replica-name";
pub const RAY_HOST_INDEX: &str = "ray.io/replica-host-index";

/// Pod label `<group>-<replica>`. Ray's autoscaler reads it to remove whole slices.
pub const SLICE: &str = "replicaIndex";
/// Pod label: the pod's place in its slice.
pub const HOST: &str = "slicegate.io/host";
/// Pod annotation: the host count of a sub-slice, in place of the topology's.
pub const HOSTS_OVERRIDE: &str = "slicegate.io/hosts";
/// Pod annotation: what all pods of the slice have in common, where tpu-pod chose the slot.
pub const SHAPE: &str = "slicegate.io/shape";

/// A label and an annotation on each pod of an Indexed Job.
pub const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// The node selector that ties a Job to its own node pool.
pub const JOB_KEY: &str = "job-key";
pub const JOBSET_JOB_KEY: &str = "jobset.sigs.k8s.io/job-key";
pub const DISABLE_PROVISIONING: &str = "tpu-provisioner.cloud.google.com/disable-autoprovisioning";

/// Pod annotation: GKE adds the sidecar that mounts a bucket.
pub const BUCKET_SIDECAR: &str = "gke-gcsfuse/volumes";

pub const KUEUE_QUEUE: &str = "kueue.x-k8s.io/queue-name";
/// Starts the pod annotations that ask Kueue for a placement.
pub const KUEUE_PODSET_PREFIX: &str = "kueue.x-k8s.io/podset-";
pub const KUEUE_REQUIRED_TOPOLOGY: &str = "kueue.x-k8s.io/podset-required-topology";
pub const KUEUE_SLICE_SIZE: &str = "kueue.x-k8s.io/podset-slice-size";
/// Scheduling gates: until Kueue has admitted the pod, and until it has chosen its nodes.
pub const KUEUE_ADMISSION_GATE: &str = "kueue.x-k8s.io/admission";
pub const KUEUE_TOPOLOGY_GATE: &str = "kueue.x-k8s.io/topology";

/// The node labels whose value names a block of hosts of this shape that are wired together. A
/// generation has one of them.
pub fn block_labels(topology: &str) -> [String; 2] {
    [format!("{SUB_SLICE_PREFIX}{topology}-id"), format!("{PARTITION_PREFIX}{topology}-id")]
}
