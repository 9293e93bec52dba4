//! JobSet's labels and annotations.

use slicegate_tpu::provisioning::keys::{EXCLUSIVE_TOPOLOGY, JOBSET_NAME};

pub const PREFIX: &str = "jobset.sigs.k8s.io/";
pub const NAME: &str = JOBSET_NAME;
pub const UID: &str = "jobset.sigs.k8s.io/jobset-uid";
pub const REPLICATED_JOB: &str = "jobset.sigs.k8s.io/replicatedjob-name";
pub const JOB_INDEX: &str = "jobset.sigs.k8s.io/job-index";
pub const GLOBAL_REPLICAS: &str = "jobset.sigs.k8s.io/global-replicas";
pub const GLOBAL_INDEX: &str = "jobset.sigs.k8s.io/job-global-index";
pub const COORDINATOR: &str = "jobset.sigs.k8s.io/coordinator";

pub const EXCLUSIVE: &str = EXCLUSIVE_TOPOLOGY;
/// With it, exclusive placement goes by labels that someone has put on the nodes.
pub const NODE_SELECTOR: &str = "alpha.jobset.sigs.k8s.io/node-selector";
pub const NAMESPACED_JOB: &str = "alpha.jobset.sigs.k8s.io/namespaced-job";
