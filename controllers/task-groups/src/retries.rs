//! How long a group waits after a failed request, and when it gives up.

use jiff::{SignedDuration, Timestamp};

pub const DEFAULT_LIMIT: u32 = 15;
const FIRST_DELAY_MILLIS: i64 = 5;

/// A run of failed passes. It lives in memory, so a new leader starts the count again.
#[derive(Clone, Copy, Debug)]
pub struct Failures {
    count: u32,
    /// Events must not bring the next try forward, or a busy group would spend its retries at once.
    pub not_before: Timestamp,
}

impl Failures {
    pub fn after(earlier: Option<Self>, now: Timestamp) -> Self {
        let count = earlier.map_or(0, |earlier| earlier.count).saturating_add(1);
        let delay =
            SignedDuration::from_millis(FIRST_DELAY_MILLIS << (count.min(DEFAULT_LIMIT) - 1));
        Self { count, not_before: now.checked_add(delay).unwrap_or(now) }
    }

    pub fn exceed(self, retries: u32) -> bool {
        self.count > retries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fifteen_retries_take_164_seconds_and_then_the_delay_stops_growing() {
        let next = |failures: Failures| Failures::after(Some(failures), failures.not_before);
        let mut failures = Failures::after(None, Timestamp::UNIX_EPOCH);
        assert_eq!(failures.not_before.as_millisecond(), 5);
        while !next(failures).exceed(DEFAULT_LIMIT) {
            failures = next(failures);
        }
        assert_eq!((failures.count, failures.not_before.as_millisecond()), (15, 163_835));
        assert_eq!(next(failures).not_before.as_millisecond(), 163_835 + 81_920);
    }
}
