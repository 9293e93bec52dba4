//! The kinds of fault that only tpu-pod finds.

use slicegate_kit::Code;

pub const RAY_LABELS: Code = Code::new("ray-labels");
pub const READ_FAILED: Code = Code::new("read-failed");
pub const LOOKUP_UNSUPPORTED: Code = Code::new("lookup-unsupported");
pub const SLOT_UNAVAILABLE: Code = Code::new("slot-unavailable");
pub const FENCED_NAME: Code = Code::new("fenced-name");
pub const ADDRESS_REPLACED: Code = Code::new("address-replaced");
pub const SUB_SLICE_PLACEMENT: Code = Code::new("sub-slice-placement");
/// Doctor finds these two in a cluster, and tpu-pod among a new pod's peers.
pub const DUPLICATE_WORKER_ID: Code = Code::new("duplicate-worker-id");
pub const MISSING_WORKER_ID: Code = Code::new("missing-worker-id");
