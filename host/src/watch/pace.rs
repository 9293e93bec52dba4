//! When the cluster is examined again.

use std::time::{Duration, Instant};

/// Doctor states when its next grace period ends. This covers what it does not state, such as the
/// expiry of a certificate.
const AT_LEAST_EVERY: Duration = Duration::from_secs(10);
/// A cluster in which nothing changes may cost one part in this many of a core.
const IDLE_SHARE: u32 = 100;

pub(super) struct Pace {
    /// A busy cluster gets half of the thread for its feeds.
    earliest: Instant,
    latest: Instant,
    holds_until: Option<i64>,
}

impl Pace {
    pub fn new() -> Self {
        Self::after(Duration::ZERO, Some(0))
    }

    /// After an examination that took `cost`, and whose report holds until that time.
    pub fn after(cost: Duration, holds_until: Option<i64>) -> Self {
        let now = Instant::now();
        Self {
            earliest: now + cost,
            latest: now + AT_LEAST_EVERY.max(IDLE_SHARE * cost),
            holds_until,
        }
    }

    pub fn is_due(&self, is_changed: bool, time: i64) -> bool {
        let (now, is_over) = (Instant::now(), self.holds_until.is_some_and(|end| time >= end));
        now >= self.earliest && (is_changed || is_over || now >= self.latest)
    }
}
