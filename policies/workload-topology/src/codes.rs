//! The codes of the findings that Ray's resources cannot get.

use slicegate_kit::Code;

pub const TOPOLOGY_CHOICE: Code = Code::new("topology-choice");
pub const COMPLETIONS: Code = Code::new("completions");
pub const NO_WORKER_IDS: Code = Code::new("no-worker-ids");
pub const EXCLUSIVE_PLACEMENT: Code = Code::new("exclusive-placement");
pub const NO_QUEUE: Code = Code::new("no-queue");
pub const PARTIAL_SLICE: Code = Code::new("partial-slice");
pub const DNS_POLICY: Code = Code::new("dns-policy");
pub const PEER_SERVICE: Code = Code::new("peer-service");
pub const START_ORDER: Code = Code::new("start-order");
pub const SUBGROUPS: Code = Code::new("subgroups");
pub const LEADER_MISMATCH: Code = Code::new("leader-mismatch");
pub const LWS_VARIABLES: Code = Code::new("lws-variables");
pub const MULTISLICE_VARIABLES: Code = Code::new("multislice-variables");
pub const MULTISLICE_UNSUPPORTED: Code = Code::new("multislice-unsupported");
pub const BACKOFF_LIMIT: Code = Code::new("backoff-limit");
pub const PATHWAYS_ARGUMENTS: Code = Code::new("pathways-arguments");
pub const TPU_CLAIM: Code = Code::new("tpu-claim");
