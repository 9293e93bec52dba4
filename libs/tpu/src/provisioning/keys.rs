//! The labels and annotations that only provisioning reads.

pub const JOBSET_NAME: &str = "jobset.sigs.k8s.io/jobset-name";
pub const EXCLUSIVE_TOPOLOGY: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";

/// Node label: `standard` or `spot`.
pub const PROVISIONING_MODEL: &str = "cloud.google.com/gke-provisioning";
pub const QUEUED: &str = "cloud.google.com/gke-queued";
pub const RESERVATION_AFFINITY: &str = "cloud.google.com/reservation-affinity";
pub const RESERVATION_BLOCK: &str = "cloud.google.com/reservation-blocks";
pub const RESERVATION_SUBBLOCK: &str = "cloud.google.com/reservation-subblocks";
pub const ICI_RESILIENCY: &str = "cloud.google.com/gke-tpu-ici-resiliency";
pub const AUTO_RESTART: &str = "cloud.google.com/gke-tpu-auto-restart";
/// Node label: `"true"` runs DRANET, the driver that gives NICs to the pods that claim them.
pub const NETWORK_DRIVER: &str = "cloud.google.com/gke-networking-dra-driver";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const HOSTNAME: &str = "kubernetes.io/hostname";

pub const COPY_LABELS: &str = "tpu-provisioner.cloud.google.com/copy-labels";
pub const SERVICE_ACCOUNT: &str = "tpu-provisioner.cloud.google.com/node-service-account";
pub const NETWORKS: &str = "tpu-provisioner.cloud.google.com/additional-node-networks";
/// Pod annotation: keys of GKE's own labels that new nodes will have as the pod selects them.
pub const ASSUMED_LABELS: &str = "slicegate.io/assume-node-labels";
/// On a JobSet that runs on static pools, through a Slice.
pub const SLICE_PROVISIONING: &str = "tpu-provisioner.cloud.google.com/slice-autoprovisioning";
/// Label of a Job or a pod: `"true"` asks for the selector of its Slice.
pub const INJECT_SELECTOR: &str = "tpu-provisioner.cloud.google.com/inject-slice-selector";
/// Label of a workload whose Slices Google's slice-provisioner makes, and its scheduler fills.
pub const SLICE_PREFIX: &str = "cloud.google.com/slice-prefix";
/// Annotation of such a workload's pods.
pub const SLICE_NAME: &str = "cloud.google.com/gke-tpu-slice-name";

/// Pod annotations that name the ProvisioningRequest of a queued pod.
pub const PROVISIONING_REQUEST: [&str; 2] = [
    "autoscaling.x-k8s.io/consume-provisioning-request",
    "cluster-autoscaler.kubernetes.io/consume-provisioning-request",
];
