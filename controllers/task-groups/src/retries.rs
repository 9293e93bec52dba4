//! How long a group waits after a failed request, and when it gives up.

use jiff::{SignedDuration, Timestamp};

pub const DEFAULT_LIMIT: u32 = 15;
const FIRST_DELAY_MILLIS: i64 = 5;
/// About 10 s, so that a group goes on soon after the API server is back.
const LAST_OUTAGE_STEP: u32 = 12;

/// A run of failed passes. It lives in memory, so a new leader starts the count again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Failures {
    refusals: u32,
    outages: u32,
    /// Events must not bring the next try forward, or a busy group would spend its retries at once.
    pub not_before: Timestamp,
}

impl Failures {
    pub fn after_refusal(self, now: Timestamp) -> Self {
        let refusals = self.refusals.saturating_add(1);
        Self { refusals, not_before: wait(now, refusals.min(DEFAULT_LIMIT)), ..self }
    }

    /// An outage uses no retries.
    pub fn after_outage(self, now: Timestamp) -> Self {
        let outages = self.outages.saturating_add(1);
        Self { outages, not_before: wait(now, outages.min(LAST_OUTAGE_STEP)), ..self }
    }

    pub fn exceed(self, retries: u32) -> bool {
        self.refusals > retries
    }
}

fn wait(now: Timestamp, step: u32) -> Timestamp {
    now.checked_add(SignedDuration::from_millis(FIRST_DELAY_MILLIS << (step - 1))).unwrap_or(now)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fifteen_retries_take_164_seconds_and_then_the_delay_stops_growing() {
        let next = |failures: Failures| failures.after_refusal(failures.not_before);
        let mut failures = Failures::default().after_refusal(Timestamp::UNIX_EPOCH);
        assert_eq!(failures.not_before.as_millisecond(), 5);
        while !next(failures).exceed(DEFAULT_LIMIT) {
            failures = next(failures);
        }
        assert_eq!((failures.refusals, failures.not_before.as_millisecond()), (15, 163_835));
        assert_eq!(next(failures).not_before.as_millisecond(), 163_835 + 81_920);
    }

    #[test]
    fn an_outage_uses_no_retries_and_its_delay_stops_at_ten_seconds() {
        let next = |failures: Failures, _| failures.after_outage(Timestamp::UNIX_EPOCH);
        let failures = (0..100).fold(Failures::default(), next);
        assert_eq!((failures.exceed(0), failures.not_before.as_millisecond()), (false, 10_240));
    }
}
