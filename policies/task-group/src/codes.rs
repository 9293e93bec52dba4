//! The kinds of finding.

use slicegate_kit::Code;

pub const GROUP_INITIATOR: Code = Code::new("group-initiator");
/// No parties, or a quorum that they cannot meet.
pub const GROUP_QUORUM: Code = Code::new("group-quorum");
pub const GROUP_DURATION: Code = Code::new("group-duration");
/// A namespace, TaskResource or pod whose name is invalid or used twice.
pub const PARTY_NAME: Code = Code::new("party-name");
/// A party with no pods, or a minimum that its pods cannot meet.
pub const PARTY_PODS: Code = Code::new("party-pods");
pub const PARTIES_CHANGED: Code = Code::new("parties-changed");
pub const POD_NOT_GATED: Code = Code::new("pod-not-gated");
