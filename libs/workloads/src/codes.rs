//! The codes of the findings that come of reading or planning a workload.

use slicegate_kit::Code;

pub const MISSING_FIELD: Code = Code::new("missing-field");
pub const NO_PODS: Code = Code::new("no-pods");
pub const PLAN_TOO_LARGE: Code = Code::new("plan-too-large");
