//! The names of resources, labels, selectors and annotations.

pub const TPU_RESOURCE: &str = "google.com/tpu";

pub const ACCELERATOR: &str = "cloud.google.com/gke-tpu-accelerator";
pub const TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
pub const NODE_POOL: &str = "cloud.google.com/gke-nodepool";
pub const COMPUTE_CLASS: &str = "cloud.google.com/compute-class";
pub const SPOT: &str = "cloud.google.com/gke-spot";
pub const RESERVATION_NAME: &str = "cloud.google.com/reservation-name";
pub const RESERVATION_PROJECT: &str = "cloud.google.com/reservation-project";
pub const LOCATION_HINT: &str = "cloud.google.com/gke-location-hint";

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

/// The node selector that ties a Job to its own node pool.
pub const JOB_KEY: &str = "job-key";
pub const JOBSET_JOB_KEY: &str = "jobset.sigs.k8s.io/job-key";
pub const DISABLE_PROVISIONING: &str = "tpu-provisioner.cloud.google.com/disable-autoprovisioning";

pub const KUEUE_QUEUE: &str = "kueue.x-k8s.io/queue-name";
