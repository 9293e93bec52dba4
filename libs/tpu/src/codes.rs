//! The kinds of fault in what a pod says about its hardware.

use slicegate_kit::Code;

/// The pods of a slice are more or fewer than its hosts.
pub const HOST_COUNT: Code = Code::new("host-count");
/// A topology such as `4X4`, which no node has.
pub const TOPOLOGY_SPELLING: Code = Code::new("topology-spelling");
pub const TOPOLOGY_INVALID: Code = Code::new("topology-invalid");
pub const TOPOLOGY_MISSING: Code = Code::new("topology-missing");
/// A part of a pool that the pool cannot hold.
pub const SUB_SLICE: Code = Code::new("sub-slice");
/// Chips that are no whole number, or that do not fill the slice's hosts.
pub const CHIPS_PER_POD: Code = Code::new("chips-per-pod");
pub const PLACEHOLDER: Code = Code::new("placeholder");
pub const INVALID_NAME: Code = Code::new("invalid-name");
/// A list of peers that is too long for one variable.
pub const VARIABLE_TOO_LONG: Code = Code::new("variable-too-long");
