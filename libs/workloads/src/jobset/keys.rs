//! JobSet's labels and annotations.

pub const PREFIX: &str = "jobset.sigs.k8s.io/";
pub const NAME: &str = "jobset.sigs.k8s.io/jobset-name";
pub const REPLICATED_JOB: &str = "jobset.sigs.k8s.io/replicatedjob-name";
pub const JOB_INDEX: &str = "jobset.sigs.k8s.io/job-index";
pub const GLOBAL_REPLICAS: &str = "jobset.sigs.k8s.io/global-replicas";
pub const GLOBAL_INDEX: &str = "jobset.sigs.k8s.io/job-global-index";
pub const COORDINATOR: &str = "jobset.sigs.k8s.io/coordinator";

pub const EXCLUSIVE: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";
/// With it, exclusive placement goes by labels that someone has put on the nodes.
pub const NODE_SELECTOR: &str = "alpha.jobset.sigs.k8s.io/node-selector";
pub const NAMESPACED_JOB: &str = "alpha.jobset.sigs.k8s.io/namespaced-job";
