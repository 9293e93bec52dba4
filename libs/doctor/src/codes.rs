//! The names of doctor's checks, in the order in which they are tried.

use slicegate_kit::Code;

pub const WEBHOOK_CA_EXPIRED: Code = Code::new("webhook-ca-expired");
pub const WEBHOOK_CA_INVALID: Code = Code::new("webhook-ca-invalid");
pub const WEBHOOK_DOWN: Code = Code::new("webhook-down");
pub const WEBHOOK_MISSES_PODS: Code = Code::new("webhook-misses-pods");
/// A denial by a module that gives no code of its own.
pub const WOULD_BE_DENIED: Code = Code::new("would-be-denied");
pub const UNTOUCHED_POD: Code = Code::new("untouched-pod");

pub const QUEUE_UNAVAILABLE: Code = Code::new("queue-unavailable");
pub const QUEUE_NEVER_FITS: Code = slicegate_rules::QUEUE_NEVER_FITS;
pub const QUEUE_EVICTED: Code = Code::new("queue-evicted");
pub const ADMISSION_CHECK_WAITS: Code = Code::new("admission-check-waits");
pub const SLICE_NOT_FORMED: Code = Code::new("slice-not-formed");

pub const QUOTA_EXCEEDED: Code = Code::new("quota-exceeded");
pub const PODS_REFUSED: Code = Code::new("pods-refused");
pub const PODS_GATED: Code = Code::new("pods-gated");

pub const NO_SUCH_POOL: Code = Code::new("no-such-pool");
pub const SCALE_UP_FAILED: Code = Code::new("scale-up-failed");
pub const POOL_INCOMPLETE: Code = Code::new("pool-incomplete");
pub const POOL_TAINTED: Code = Code::new("pool-tainted");
pub const POOL_TAKEN: Code = Code::new("pool-taken");
pub const POOL_SHARED: Code = Code::new("pool-shared");
pub const POD_NOT_TERMINATING: Code = Code::new("pod-not-terminating");
pub const ROLLOUT_BLOCKED: Code = Code::new("rollout-blocked");
pub const NO_ROOM: Code = Code::new("no-room");
pub const ANTI_AFFINITY: Code = Code::new("anti-affinity");

pub const CHIPS_LOST: Code = Code::new("chips-lost");
pub const IMAGE_UNAVAILABLE: Code = Code::new("image-unavailable");
pub const OBJECT_MISSING: Code = Code::new("object-missing");
pub const PROBE_KILLS: Code = Code::new("probe-kills");
pub const WORKER_CRASHING: Code = Code::new("worker-crashing");
pub const WORKER_EVICTED: Code = Code::new("worker-evicted");
pub const WORKER_RESTARTED: Code = Code::new("worker-restarted");
pub const WORKER_ENDED: Code = Code::new("worker-ended");
pub const ONLY_SIDECARS_RUN: Code = Code::new("only-sidecars-run");
pub const NEVER_READY: Code = Code::new("never-ready");

pub const DUPLICATE_WORKER_ID: Code = Code::new("duplicate-worker-id");
pub const MISSING_WORKER_ID: Code = Code::new("missing-worker-id");
pub const UNEXPECTED_WORKER_ID: Code = Code::new("unexpected-worker-id");
pub const HOSTNAMES_DISAGREE: Code = Code::new("hostnames-disagree");
pub const NO_MATCHING_SERVICE: Code = Code::new("no-matching-service");
pub const SLICE_SPANS_POOLS: Code = Code::new("slice-spans-pools");
pub const PART_SCATTERED: Code = Code::new("part-scattered");
pub const NETWORK_POLICY: Code = Code::new("network-policy");
pub const ERROR_IN_LOG: Code = Code::new("error-in-log");
pub const PEER_LOST: Code = Code::new("peer-lost");
pub const MULTISLICE_DISAGREES: Code = Code::new("multislice-disagrees");

/// The slice is not running, and no other check knows why.
pub const NOT_RUNNING: Code = Code::new("not-running");
/// `plan`'s note of the pools that can take a slice.
pub const SLICE_FITS: Code = Code::new("slice-fits");
