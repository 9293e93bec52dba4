//! Finds out why a TPU slice is not running. It does no I/O.
//!
//! ```text
//! objects ─ dump::trim ─ Snapshot ─ workloads ─ slices ─ checks, in the order of a slice's life ─ Report
//!                           └ rulebook: what the rules say ┘  └ nodes: which pool could take it
//! ```
//!
//! Doctor is the rules plus evidence. `rulebook` puts each workload to `slicegate-rules`, and the
//! checks add what only a cluster shows: status, events, nodes and logs. The first check that has
//! something to say gives a slice its state. `restart` and `harm` decide whether there is a command.
//! A report names the logs that it wants. The caller adds them to the snapshot, and examines it again.
//!
//! The checks read only what any TPU webhook writes, so they hold under the Go webhook too.
//! [`PeerCheck`] and [`Capacity`] put two of them to slices that are only planned.

mod case;
mod cause;
mod checks;
pub mod codes;
pub mod dump;
mod examine;
mod findings;
mod harm;
mod installed;
mod kubectl;
mod logs;
mod nodes;
mod notes;
mod planned;
mod quota;
mod report;
mod restart;
mod risks;
mod rows;
mod rulebook;
mod settings;
mod slice;
mod snapshot;
mod text;
mod webhooks;
mod workload;

pub use dump::is_from_cluster;
pub use examine::examine;
pub use installed::{InstalledConfig, installed_config};
pub use logs::{Circumstance, LineClass, LogName, Signature, signatures};
pub use planned::{Capacity, PeerCheck};
pub use report::{
    ChipCount, Fault, Holder, NodeRow, PoolRow, Report, SliceCause, SliceFacts, SliceRow, State,
    Subject,
};
pub use rulebook::RULEBOOK_POLICIES;
pub use settings::{Settings, WorkloadName};
pub use snapshot::{Coverage, Denial, LiveSnapshot, RECOVERED_REASON, STUCK_REASON, Snapshot};
pub use text::duration;
pub use webhooks::webhook_services;
