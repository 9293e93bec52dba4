//! What the watch and the list of pools propose. Nothing here does I/O.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::declared::{Declared, StaticPool, is_static, local_path};
use super::{StaticReconciler, verdict};
use crate::cluster::StaticPoolApi;
use crate::event::Reason;
use crate::pool::{Pool, PoolStatus};
use crate::provider::Provider;
use crate::reconcile::OperationKind;
use crate::verdict::{DeletionCause, PendingDeletion};

pub(super) enum Proposal {
    Delete(String, DeletionCause),
    Create(Box<StaticPool>),
}

impl<C: StaticPoolApi, P: Provider> StaticReconciler<'_, C, P> {
    /// All that is due, however many may run at once.
    pub(super) fn propose(&mut self, declared: &Declared) -> Vec<Proposal> {
        self.records.retain(|name, record| {
            record.deletion.take_if(|_| !self.pools.contains_key(name));
            self.pools.contains_key(name)
                || declared.pools.contains_key(name)
                || record.operation.is_some()
        });
        let (pools, settings): (Vec<_>, _) =
            (self.pools.values().cloned().collect(), self.settings);
        let ours = pools.iter().filter(|pool| is_static(pool));
        let mut proposals: Vec<_> = ours.filter_map(|pool| self.review(pool, declared)).collect();
        self.hold_replacements(&mut proposals, declared);
        let tenants: BTreeMap<_, _> = pools
            .iter()
            .filter_map(|pool| {
                Some((local_path(pool.shape.reservation.as_deref()?, settings), pool))
            })
            .collect();
        for wanted in declared.pools.values() {
            let namesake = self.pools.get(&wanted.name).cloned();
            let obstacle =
                namesake.as_ref().or(tenants.get(wanted.owner.subblock.as_str()).copied());
            if self.may_create(wanted, obstacle, declared) {
                proposals.push(Proposal::Create(Box::new(wanted.clone())));
            }
        }
        proposals
    }

    /// A pool is replaced by deleting it first. A slip that only GKE can see, such as in the name of
    /// a policy, must not cost every idle pool.
    fn hold_replacements(&mut self, proposals: &mut Vec<Proposal>, declared: &Declared) {
        let mut refused = self.records.values().filter_map(|record| record.refused.as_deref());
        let Some(pool) = refused.find(|pool| declared.pools.get(&pool.name) == Some(pool)) else {
            return;
        };
        let message =
            format!("No more static pools are replaced while GKE refuses to make {}.", pool.name);
        let is_replacement =
            |it: &mut Proposal| matches!(it, Proposal::Delete(_, DeletionCause::Differs(_)));
        if proposals.extract_if(.., is_replacement).count() > 0 {
            self.tell("", Reason::Kept, message);
        }
    }

    /// Keeps the clock of a pool that is no longer wanted, and proposes its deletion when due.
    fn review(&mut self, pool: &Pool, declared: &Declared) -> Option<Proposal> {
        let (name, now) = (&pool.name, self.cluster.now());
        if pool.status == PoolStatus::Error {
            self.tell(
                name,
                Reason::Unhealthy,
                format!("Node pool {name} is in error: {}", pool.problem()),
            );
        }
        let record = self.records.entry(name.clone()).or_default();
        let cause =
            verdict::cause(pool, declared, self.settings).filter(|_| record.operation.is_none());
        record.deletion.take_if(|deletion| Some(&deletion.cause) != cause.as_ref());
        let deletion = record.deletion.get_or_insert(PendingDeletion { cause: cause?, since: now });
        let is_due = now >= deletion.due(self.settings) && !record.backoff.is_waiting(now);
        is_due.then(|| Proposal::Delete(name.clone(), deletion.cause.clone()))
    }

    /// `obstacle` has its name or its sub-block.
    fn may_create(
        &mut self,
        wanted: &StaticPool,
        obstacle: Option<&Rc<Pool>>,
        declared: &Declared,
    ) -> bool {
        let (name, now) = (&wanted.name, self.cluster.now());
        let (reason, message) = match obstacle {
            None if self.settings.pause_creation => (
                Reason::CreationDelayed,
                format!("Node pool {name} must wait: PAUSE_CREATION is set."),
            ),
            None => {
                let record = self.records.get(name);
                return record.is_none_or(|record| {
                    record.operation.is_none() && !record.backoff.is_waiting(now)
                });
            }
            Some(other) if !is_static(other) => (
                Reason::CreationFailed,
                format!(
                    "Node pool {}, which is no static pool, has the name or the sub-block of {name}.",
                    other.name
                ),
            ),
            Some(other)
                if self.settings.dry_run
                    && verdict::cause(other, declared, self.settings).is_some() =>
            {
                (
                    Reason::DryRun,
                    format!("Dry run: would create {wanted} once {} is deleted.", other.name),
                )
            }
            Some(other) if other.name == *name => return false,
            Some(other) => (
                Reason::CreationDelayed,
                format!("Node pool {name} must wait until {} has left its sub-block.", other.name),
            ),
        };
        self.tell(&format!("new {name}"), reason, message);
        false
    }

    /// How many more operations of that kind may start.
    pub(super) fn free_turns(&self, kind: OperationKind) -> usize {
        let (now, settings) = (self.cluster.now(), self.settings);
        let operations = self.records.values().filter_map(|record| record.operation.as_ref());
        let running =
            operations.filter(|it| it.kind == kind && !Self::is_late(settings, it, now)).count();
        match kind {
            OperationKind::Creation => settings.slices.create_concurrency.saturating_sub(running),
            OperationKind::Deletion => settings.slices.delete_concurrency.saturating_sub(running),
        }
    }
}
