use slicegate_kit::Code;

pub const ACCELERATOR_NOT_ALLOWED: Code = Code::new("accelerator-not-allowed");
pub const CAPACITY_NOT_ALLOWED: Code = Code::new("capacity-not-allowed");
pub const TOO_MANY_CHIPS: Code = Code::new("too-many-chips");
pub const SIZE_UNKNOWN: Code = Code::new("size-unknown");
