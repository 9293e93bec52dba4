//! The codes of the findings that every kind of workload can get.

use slicegate_kit::Code;

pub const ACCELERATOR_MISSING: Code = Code::new("accelerator-missing");
pub const ACCELERATOR_UNKNOWN: Code = Code::new("accelerator-unknown");
pub const TOPOLOGY_UNKNOWN: Code = Code::new("topology-unknown");
pub const HOST_SIZE: Code = Code::new("host-size");
pub const TPU_LIMIT: Code = Code::new("tpu-limit");
pub const FIXED_WORKER_ID: Code = Code::new("fixed-worker-id");
pub const FIXED_SLICE_NAME: Code = Code::new("fixed-slice-name");
pub const SLICE_COUNT: Code = Code::new("slice-count");
pub const DUPLICATE_GROUP: Code = Code::new("duplicate-group");
pub const MISSING_FIELD: Code = Code::new("missing-field");
pub const UNCHECKED_WORKLOAD: Code = Code::new("unchecked-workload");
pub const NO_PLACEMENT: Code = Code::new("no-placement");
pub const NO_PODS: Code = Code::new("no-pods");
pub const PLAN_TOO_LARGE: Code = Code::new("plan-too-large");
