//! Doctor without end. It has no checks of its own.
//!
//! ```text
//! feed, one for each kind ─ mirror ─ examine ─ tracker: each slice's state, and since when
//!                             │ └ sight: what is not seen     ├ metrics
//!                             └ ledger: our own Events ────── herald: which Events are due
//! ```
//!
//! Every replica follows the cluster, so that it can take over at once. Only the leader writes
//! Events, and a follower serves no figures of slices. All that outlives a process is in the Events.
//!
//! The feeds and the examination share one thread and take turns. The Lease, the port and the
//! writes run on others, so that a long examination holds up none of them.

mod event;
mod feed;
mod herald;
mod ledger;
mod metrics;
mod mirror;
mod pace;
mod sight;
mod tracker;
mod watcher;

pub(crate) use self::sight::Sight;
pub(crate) use self::tracker::Change;
pub(crate) use self::watcher::{Auditor, Options, Screen, run};

/// Seconds since 1970.
fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
