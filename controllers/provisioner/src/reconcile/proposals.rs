//! What the watches and the list of pools propose. Nothing here does I/O.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use super::actions::Action;
use super::state::Reconciler;
use crate::cluster::Cluster;
use crate::event::Reason;
use crate::jobset::Phase;
use crate::labels;
use crate::pending::PendingPod;
use crate::pool::{Pool, PoolSpec, Status};
use crate::provider::Provider;
use crate::verdict::{self, PendingDeletion};

/// How long a pod may stay pending beside its running pool before that is worth a warning.
const UNUSED_GRACE: Duration = Duration::from_secs(600);

/// By pool name, the pending pod that speaks for that pool.
pub type Claims = BTreeMap<String, Rc<PendingPod>>;

pub struct Proposals {
    pub deletions: Vec<Action>,
    pub creations: Vec<Action>,
}

impl<C: Cluster, P: Provider> Reconciler<'_, C, P> {
    /// Of a Job's pods the newest speaks. Pods that can have no pool are told why.
    pub(super) fn claims(&mut self, mut pending_pods: Vec<Rc<PendingPod>>) -> Claims {
        let now = self.cluster.now();
        pending_pods.sort_by_key(|pending| pending.created);
        let mut claims = Claims::new();
        for pending in pending_pods {
            let refusal = match &pending.pool {
                Ok(spec) if !self.is_active(spec) => continue,
                Ok(spec) => self.conflict(spec, &claims).map_or(Ok(&spec.name), Err),
                Err(why) => Err(format!("No node pool can be made for this pod. {why}")),
            };
            match refusal {
                Ok(name) => drop(claims.insert(name.clone(), pending.clone())),
                Err(why) => {
                    self.recorder.record_state(
                        Some(&pending.pod),
                        "",
                        Reason::CreationFailed,
                        why,
                        now,
                    );
                }
            }
        }
        claims
    }

    /// A pod that outlives its JobSet would otherwise have a pool made and deleted for ever.
    fn is_active(&self, spec: &PoolSpec) -> bool {
        self.cluster.cached_jobset(&spec.owner).is_some_and(|jobset| jobset.phase == Phase::Active)
    }

    fn conflict(&self, spec: &PoolSpec, claims: &Claims) -> Option<String> {
        let holder = match self.pools.get(&spec.name) {
            Some(pool) => pool.owner.as_ref(),
            None => claims.get(&spec.name)?.pool.as_ref().ok().map(|other| &other.owner),
        };
        let holder = match holder {
            Some(holder) if *holder == spec.owner => return None,
            Some(holder) => format!("Job {}/{}", holder.namespace, holder.job),
            None => "a pool that this provisioner does not own".into(),
        };
        Some(format!("The node pool name {} is taken by {holder}. Rename the JobSet.", spec.name))
    }

    pub(super) fn propose(&mut self, claims: &Claims) -> Proposals {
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
    ) -> Option<Action> {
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

        let is_unused = pending.is_some() && cause.is_none() && pool.status == Status::Running;
        record.unused_since = is_unused.then(|| record.unused_since.unwrap_or(now));
        let pod = pending.map(|pending| &pending.pod);
        if pool.status == Status::Error {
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
            Action::Delete {
                name: name.clone(),
                owner: owner.clone(),
                deletion,
                pending: pending.cloned(),
            }
        })
    }

    fn creations(&mut self, claims: &Claims, now: SystemTime) -> Vec<Action> {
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
                    creations.push(Action::Create { name: name.clone(), pending: pending.clone() });
                    continue;
                }
            };
            let message = format!("Node pool {name} must wait: {why}.");
            self.recorder.record_state(Some(&pending.pod), name, reason, message, now);
        }
        creations
    }
}
