use std::time::{Duration, SystemTime};

use crate::settings::ProvisionerSettings;

/// When something may next be tried.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
    not_before: Option<SystemTime>,
}

impl Backoff {
    pub fn fail(&mut self, settings: &ProvisionerSettings, now: SystemTime) {
        self.fail_up_to(settings.backoff_max, settings, now);
    }

    pub fn fail_up_to(
        &mut self,
        longest: Duration,
        settings: &ProvisionerSettings,
        now: SystemTime,
    ) {
        self.pause(settings.backoff(self.failures).min(longest), now);
        self.failures = self.failures.saturating_add(1);
    }

    /// Waits, and counts no failure.
    pub fn pause(&mut self, length: Duration, now: SystemTime) {
        self.not_before = Some(now + length);
    }

    pub fn is_waiting(&self, now: SystemTime) -> bool {
        self.not_before.is_some_and(|time| now < time)
    }
}
