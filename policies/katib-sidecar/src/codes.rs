//! The kinds of finding.

use slicegate_kit::Code;

/// Owners that form a cycle, or are too many.
pub const OWNER_CHAIN: Code = Code::new("owner-chain");
/// A Trial seems to own the pod through an owner that the policy may not read.
pub const OWNER_NOT_FOLLOWED: Code = Code::new("owner-not-followed");
pub const READ_FAILED: Code = Code::new("read-failed");
/// The Trial or its Suggestion does not exist.
pub const TRIAL_MISSING: Code = Code::new("trial-missing");
/// A field of the Trial or its Suggestion that no collector can work with.
pub const TRIAL_INVALID: Code = Code::new("trial-invalid");
/// `katib-config` or the setting `collectors` cannot give the collector.
pub const COLLECTOR_CONFIG: Code = Code::new("collector-config");
/// Something in the pod stands in the collector's way.
pub const COLLECTOR_CONFLICT: Code = Code::new("collector-conflict");
pub const COMMAND_MISSING: Code = Code::new("command-missing");
/// A note: the pod is a trial's, and needs no collector.
pub const NO_COLLECTOR: Code = Code::new("no-collector");
/// A note: `kubectl logs` of the training container will be empty.
pub const LOGS_IN_SIDECAR: Code = Code::new("logs-in-sidecar");
