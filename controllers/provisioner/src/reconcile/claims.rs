//! Which pending pod speaks for which pool. Nothing here does I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use slicegate_tpu::provisioning::NoPool;

use super::state::PoolReconciler;
use crate::cluster::ClusterApi;
use crate::event::Reason;
use crate::jobset::JobSetPhase;
use crate::pending::PendingPod;
use crate::pool::{Pool, PoolSpec};
use crate::provider::Provider;

/// By pool name, the pending pod that speaks for that pool.
pub type PoolClaims = BTreeMap<String, Rc<PendingPod>>;

impl<C: ClusterApi, P: Provider> PoolReconciler<'_, C, P> {
    /// The pending pods, without those of other controllers, which are told so. Of a Job that can
    /// have no pool, one pod is enough.
    pub(super) fn pods_to_serve(&mut self) -> Vec<Rc<PendingPod>> {
        let (now, mut refused) = (self.cluster.now(), BTreeSet::new());
        let mut pods = self.cluster.cached_pending_pods();
        pods.retain(|pending| {
            let Some(owner) = &pending.owner else { return true };
            let jobset = self.cluster.cached_jobset(owner);
            let excluded = jobset.as_ref().and_then(|jobset| jobset.excludes(&owner.job));
            match excluded.or(pending.pool.as_ref().err()) {
                None => true,
                Some(_) if !refused.insert((owner.namespace.clone(), owner.job.clone())) => false,
                Some(NoPool::NotAsked(_)) => false,
                Some(NoPool::Elsewhere(why)) => {
                    let whose = if excluded.is_some() { "In its JobSet, " } else { "" };
                    let message =
                        format!("No node pool is made for this pod. {whose}{}", why.text());
                    self.recorder.record_state(
                        Some(&pending.pod),
                        "",
                        Reason::Skipped,
                        message,
                        now,
                    );
                    false
                }
                Some(_) => true,
            }
        });
        pods
    }

    /// Of a Job's pods the newest speaks. Pods that can have no pool are told why.
    pub(super) fn claims(&mut self, mut pending_pods: Vec<Rc<PendingPod>>) -> PoolClaims {
        let now = self.cluster.now();
        pending_pods.sort_by_key(|pending| pending.created);
        let mut claims = PoolClaims::new();
        for pending in pending_pods {
            let refusal = match &pending.pool {
                Ok(spec) if !self.is_active(spec) => continue,
                Ok(spec) => self.conflict(spec, &claims).map_or(Ok(&spec.name), Err),
                Err(why) => Err(format!("No node pool can be made for this pod. {}", why.text())),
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
        self.cluster
            .cached_jobset(&spec.owner)
            .is_some_and(|jobset| jobset.phase == JobSetPhase::Active)
    }

    fn conflict(&self, spec: &PoolSpec, claims: &PoolClaims) -> Option<String> {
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

    /// A JobSet that was suspended by hand keeps its pools, which may fill the reservation.
    pub(super) fn point_at_suspended_pools(&mut self, claims: &PoolClaims) {
        let is_suspended = |pool: &&Rc<Pool>| {
            let jobset = pool.owner.as_ref().and_then(|owner| self.cluster.cached_jobset(owner));
            jobset.is_some_and(|jobset| {
                matches!(jobset.phase, JobSetPhase::Suspended(_)) && !jobset.is_queued
            })
        };
        for (name, pending) in claims.iter().filter(|_| self.settings.suspended_ttl.is_none()) {
            let has_failed = self.records.get(name).is_some_and(|record| record.failures > 0);
            let wanted = pending.pool.as_ref().ok().and_then(|spec| spec.shape.whole_reservation());
            let Some(reservation) = wanted.filter(|_| has_failed) else { continue };
            let mut holders =
                self.pools.values().filter(|it| it.shape.whole_reservation() == wanted);
            let Some(holder) = holders.find(is_suspended) else { continue };
            let message = format!(
                "Node pool {} belongs to a suspended JobSet, and takes room in reservation \
                 {reservation}. Set SUSPENDED_JOBSET_TTL to have such pools deleted.",
                holder.name
            );
            let now = self.cluster.now();
            self.recorder.record_state(
                Some(&pending.pod),
                &holder.name,
                Reason::Doubtful,
                message,
                now,
            );
        }
    }
}
