//! The codes of the findings that only Ray's resources get.

use slicegate_kit::Code;

pub const NO_CHIPS: Code = Code::new("no-chips");
pub const KUBERAY_REFUSES: Code = Code::new("kuberay-refuses");
pub const COPIED_FROM_POD: Code = Code::new("copied-from-pod");
pub const COORDINATOR_UNREACHABLE: Code = Code::new("coordinator-unreachable");
pub const SHAPE_CHANGED: Code = Code::new("shape-changed");
