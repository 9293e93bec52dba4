//! Why a Job that asks for TPUs gets no node pool of its own.

use slicegate_kit::Code;

/// No pool can be made that the pod is sure to fit.
pub const NO_NODE_POOL: Code = Code::new("no-node-pool");
/// Another controller finds the pod its nodes.
pub const OTHER_PROVISIONER: Code = Code::new("other-provisioner");
