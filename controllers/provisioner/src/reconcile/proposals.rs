//! What the watches and the list of pools propose. Nothing here does I/O.

use std::rc::Rc;
use std::time::SystemTime;

use slicegate_tpu::provisioning::labels;

use super::claims::PoolClaims;
use super::outcome::PoolAction;
use super::state::PoolReconciler;
use crate::cluster::ClusterApi;
use crate::event::Reason;
use crate::pending::PendingPod;
use crate::pool::{Pool, PoolStatus};
use crate::provider::Provider;
use crate::verdict::{self, PendingDeletion, UNUSED_GRACE};

pub struct Proposals {
    pub deletions: Vec<PoolAction>,
    pub creations: Vec<PoolAction>,
}

impl<C: ClusterApi, P: Provider> PoolReconciler<'_, C, P> {
    pub(super) fn propose(&mut self, claims: &PoolClaims) -> Proposals {
        let now = self.cluster.now();
        self.records.retain(|name, record| {
            let exists = self.pools.contains_key(name);
            record.deletion.take_if(|_| !exists);
            record.unused_since.take_if(|_| !exists);
            exists || claims.contains_key(name) || record.operation.is_some()
        });
        let pools: Vec<_> = self.pools.values().cloned().collect();
        let mut deletions: Vec<_> = pools
            .iter()
            .filter_map(|pool| self.review(pool, claims.get(&pool.name), now))
            .collect();
        deletions.sort_by_key(|action| self.records[action.pool()].throttled_at);
        Proposals { deletions, creations: self.creations(claims, now) }
    }

    /// Keeps the clock of a pool that is no longer wanted, and proposes its deletion when due.
    fn review(
        &mut self,
        pool: &Pool,
        pending: Option<&Rc<PendingPod>>,
        now: SystemTime,
    ) -> Option<PoolAction> {
        let name = &pool.name;
        let Some(owner) = &pool.owner else {
            self.records.remove(name);
            if labels::is_managed(&pool.labels) {
                let message = format!(
                    "Keeping node pool {name}: its labels no longer name a Job. Delete it by hand."
                );
                self.recorder.record_state(None, name, Reason::Kept, message, now);
            }
            return None;
        };
        let record = self.records.entry(name.clone()).or_default();
        if record.operation.as_ref().is_some_and(|operation| !operation.is_overdue(now)) {
            record.deletion = None;
            return None;
        }
        let wanted = pending.and_then(|pending| pending.pool.as_ref().ok());
        let jobset = self.cluster.cached_jobset(owner);
        let cause = verdict::cause(pool, jobset.as_deref(), wanted, self.settings);

        let is_unused = pending.is_some() && cause.is_none() && pool.status == PoolStatus::Running;
        record.unused_since = is_unused.then(|| record.unused_since.unwrap_or(now));
        let pod = pending.map(|pending| &pending.pod);
        if pool.status == PoolStatus::Error {
            let message = format!("Node pool {name} is in error: {}", pool.problem());
            self.recorder.record_state(pod, name, Reason::Unhealthy, message, now);
        } else if record.unused_since.is_some_and(|since| now >= since + UNUSED_GRACE) {
            let message = format!(
                "Node pool {name} is running, but the pod does not fit it. See the pod's \
                 FailedScheduling events."
            );
            self.recorder.record_state(pod, name, Reason::Doubtful, message, now);
        }

        record.deletion.take_if(|deletion| Some(&deletion.cause) != cause.as_ref());
        let deletion =
            record.deletion.get_or_insert(PendingDeletion { cause: cause?, since: now }).clone();
        (now >= deletion.due(self.settings) && !record.is_backing_off(now)).then(|| {
            PoolAction::Delete {
                name: name.clone(),
                owner: owner.clone(),
                deletion,
                pending: pending.cloned(),
            }
        })
    }

    fn creations(&mut self, claims: &PoolClaims, now: SystemTime) -> Vec<PoolAction> {
        let mut queue = Vec::new();
        for (name, pending) in claims.iter().filter(|(name, _)| !self.pools.contains_key(*name)) {
            let record = self.records.entry(name.clone()).or_default();
            // A Job that was corrected need not wait out the failures of its old shape.
            if record.tried.take_if(|tried| tried.pool != pending.pool).is_some() {
                (record.failures, record.not_before) = (0, None);
            }
            if record.operation.is_none() && !record.is_backing_off(now) {
                queue.push((record.throttled_at, name, pending));
            }
        }
        queue.sort_by_key(|(throttled_at, _, pending)| (*throttled_at, pending.created));

        let unlisted = self.records.iter().filter(|(name, record)| {
            record.operation.as_ref().is_some_and(|operation| operation.is_creation())
                && !self.pools.contains_key(*name)
        });
        let owned = self.pools.values().filter(|pool| labels::is_managed(&pool.labels));
        let taken = owned.count() + unlisted.count();
        let mut creations = Vec::new();
        for (_, name, pending) in queue {
            let limit = self.settings.max_pools.filter(|limit| taken + creations.len() >= *limit);
            let (reason, why) = match (self.settings.pause_creation, limit) {
                (true, _) => (Reason::CreationDelayed, "PAUSE_CREATION is set".into()),
                (_, Some(limit)) => {
                    (Reason::LimitReached, format!("MAX_NODE_POOLS ({limit}) is reached"))
                }
                _ => {
                    creations
                        .push(PoolAction::Create { name: name.clone(), pending: pending.clone() });
                    continue;
                }
            };
            let message = format!("Node pool {name} must wait: {why}.");
            self.recorder.record_state(Some(&pending.pod), name, reason, message, now);
        }
        creations
    }
}
