//! One pass over one group.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use kube::api::DynamicObject;
use kube::runtime::controller::Action;
use kube::runtime::reflector::{ObjectRef, Store};
use task_group::Mode;
use tracing::{debug, warn};

use crate::cluster::{Client, ClusterError, ObservedCache, WatchedKind};
use crate::metrics::GroupMetrics;
use crate::observed::{ObjectKey, Observed, conflicts};
use crate::phases;
use crate::retries::Failures;

/// The winner of a race wakes the group through a watch. This is in case that watch is broken.
const AFTER_RACE: Duration = Duration::from_secs(1);
/// The end of the group that holds a pod changes nothing that we follow.
const CONFLICT_POLL: Duration = Duration::from_secs(2);
/// kube's timer panics at a delay of years.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

pub struct GroupReconciler {
    pub client: Client,
    pub metrics: GroupMetrics,
    pub mode: Mode,
    pub max_retries: u32,
    pub groups: Store<DynamicObject>,
    pub cache: Mutex<ObservedCache>,
    /// By the group's name.
    pub failures: Mutex<BTreeMap<String, Failures>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn reference(group: &str) -> ObjectRef<DynamicObject> {
    ObjectRef::new_with(group, WatchedKind::Group.resource())
}

impl GroupReconciler {
    pub async fn reconcile(&self, group: Arc<DynamicObject>) -> Action {
        let seen = self.observe(group);
        let name = seen.group.name.clone();
        let action = self.pass_with_retries(seen).await;
        self.forget_if_deleted(&name);
        action
    }

    pub fn forget_if_deleted(&self, group: &str) {
        if self.groups.get(&reference(group)).is_none() {
            self.forget(group);
        }
    }

    async fn pass_with_retries(&self, mut seen: Observed) -> Action {
        let name = seen.group.name.clone();
        let earlier = lock(&self.failures).get(&name).copied().unwrap_or_default();
        if seen.now < earlier.not_before {
            return sleep_until(Some(earlier.not_before));
        }
        match self.pass(&mut seen).await {
            Ok(wake_at) => {
                self.metrics.count_pass("ok");
                lock(&self.failures).remove(&name);
                if seen.conflicts.is_empty() {
                    sleep_until(wake_at)
                } else {
                    Action::requeue(CONFLICT_POLL)
                }
            }
            Err(error) if error.is_race() => {
                self.metrics.count_pass("conflict");
                debug!(group = name, "{error}");
                Action::requeue(AFTER_RACE)
            }
            Err(error) => {
                self.metrics.count_pass("error");
                let mut failures = match error.is_outage() {
                    true => earlier.after_outage(Timestamp::now()),
                    false => earlier.after_refusal(Timestamp::now()),
                };
                if let Some(deadline) = seen.deadline().filter(|deadline| *deadline > seen.now) {
                    failures.not_before = failures.not_before.min(deadline);
                }
                lock(&self.failures).insert(name, failures);
                self.report(&seen, &error, failures.exceed(self.max_retries)).await;
                sleep_until(Some(failures.not_before))
            }
        }
    }

    fn forget(&self, group: &str) {
        lock(&self.cache).forget(group);
        lock(&self.failures).remove(group);
    }

    /// Leaves in `seen` what the last plan was made from, and gives the time to look again.
    async fn pass(&self, seen: &mut Observed) -> Result<Option<Timestamp>, ClusterError> {
        let proposal = phases::plan(seen);
        if proposal.writes_nothing(seen) {
            return Ok(proposal.wake_at);
        }
        // The cache may lack even our own last writes.
        let Some(group) = self.client.get(WatchedKind::Group, &ObjectKey::of(&seen.object)).await?
        else {
            return Ok(None);
        };
        *seen = self.observe(Arc::new(group));
        if seen.is_over() {
            return Ok(None);
        }
        for domain in seen.domains_that_lost_names() {
            let found = self.client.resources_of(&seen.group.uid, &domain).await?;
            seen.resources.extend(found);
        }
        let parties = seen.group.parties.iter().map(|party| seen.resource_key(party));
        let resources =
            parties.chain(seen.resources.keys().cloned()).filter(ObjectKey::is_valid).collect();
        self.client.refresh(WatchedKind::TaskResource, resources, &mut seen.resources).await?;
        let pods = phases::plan(seen).pods.into_keys().collect();
        self.client.refresh(WatchedKind::Pod, pods, &mut seen.pods).await?;
        conflicts::find(seen, || self.groups.state());

        let plan = phases::plan(seen);
        self.client.apply(seen, &plan).await?;
        Ok(plan.wake_at)
    }

    fn observe(&self, group: Arc<DynamicObject>) -> Observed {
        let mut seen = Observed::new(group, self.mode, Timestamp::now());
        if seen.is_over() {
            self.forget(&seen.group.name);
        } else {
            lock(&self.cache).observe(&mut seen);
            conflicts::find(&mut seen, || self.groups.state());
        }
        seen
    }

    async fn report(&self, seen: &Observed, error: &ClusterError, give_up: bool) {
        let (group, text) = (&seen.group.name, error.to_string());
        warn!(group, error = text, "a request failed");
        let plan = phases::report_error(seen, error.condition(), &text, give_up);
        if let Err(error) = self.client.apply(seen, &plan).await {
            debug!(group, "cannot save the failure in the group: {error}");
        }
    }
}

fn sleep_until(time: Option<Timestamp>) -> Action {
    let Some(time) = time else { return Action::await_change() };
    let delay = Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
    Action::requeue(delay.min(LONGEST_SLEEP))
}
