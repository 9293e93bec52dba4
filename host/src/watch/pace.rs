//! When the cluster is examined again.

use std::time::{Duration, Instant};

/// Doctor states when its next grace period ends. This covers what it does not state, such as the
/// expiry of a certificate.
const AT_LEAST_EVERY: Duration = Duration::from_secs(10);
/// A cluster in which nothing changes may cost one part in this many of a core.
const IDLE_SHARE: u32 = 100;
/// The same, while grace periods end. In a large cluster one ends every second, and they last minutes.
const GRACE_SHARE: u32 = 40;

pub(super) struct Pace {
    /// A busy cluster gets half of the thread for its feeds.
    earliest: Instant,
    earliest_for_grace: Instant,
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
            earliest_for_grace: now + GRACE_SHARE * cost,
            latest: now + AT_LEAST_EVERY.max(IDLE_SHARE * cost),
            holds_until,
        }
    }

    pub fn is_due(&self, is_changed: bool, time: i64) -> bool {
        let now = Instant::now();
        let is_over =
            now >= self.earliest_for_grace && self.holds_until.is_some_and(|end| time >= end);
        now >= self.earliest && (is_changed || is_over || now >= self.latest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_costly_examination_the_end_of_a_grace_period_waits_and_a_change_does_not() {
        let mut costly = Pace::after(Duration::from_secs(3600), Some(100));
        costly.earliest = Instant::now();
        assert!(costly.is_due(true, 100) && !costly.is_due(false, 100));
        let cheap = Pace::after(Duration::ZERO, Some(100));
        assert!(cheap.is_due(false, 100));
    }
}
