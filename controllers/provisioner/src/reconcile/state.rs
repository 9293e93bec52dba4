//! What is remembered between passes.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::SystemTime;

use super::operation::PoolOperation;
use crate::event::Recorder;
use crate::pending::PendingPod;
use crate::pool::Pool;
use crate::settings::ProvisionerSettings;
use crate::verdict::PendingDeletion;

pub struct PoolReconciler<'a, C, P> {
    pub(super) cluster: &'a C,
    pub(super) provider: &'a P,
    pub(super) settings: &'a ProvisionerSettings,
    /// Every pool of the cluster, ours or not, as last listed.
    pub(super) pools: BTreeMap<String, Rc<Pool>>,
    pub(super) listed: Option<SystemTime>,
    /// By pool name.
    pub(super) records: BTreeMap<String, Record>,
    pub(super) recorder: Recorder,
}

/// What is remembered of a pool that exists or is wanted.
#[derive(Default)]
pub(super) struct Record {
    pub(super) operation: Option<PoolOperation>,
    pub(super) deletion: Option<PendingDeletion>,
    /// Since the last pool of this name that came up well.
    pub(super) failures: u32,
    pub(super) not_before: Option<SystemTime>,
    /// The last pod for which a creation was tried.
    pub(super) tried: Option<Rc<PendingPod>>,
    /// When GKE was last too busy for it. That sends it to the back of the queue.
    pub(super) throttled_at: Option<SystemTime>,
    /// Since when its pod has been pending although the pool runs.
    pub(super) unused_since: Option<SystemTime>,
}

impl Record {
    pub fn back_off(&mut self, settings: &ProvisionerSettings, now: SystemTime) {
        self.not_before = Some(now + settings.backoff(self.failures));
        self.failures = self.failures.saturating_add(1);
    }

    pub fn is_backing_off(&self, now: SystemTime) -> bool {
        self.not_before.is_some_and(|time| now < time)
    }
}
