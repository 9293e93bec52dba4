//! Follows the operations that are under way.

use super::claims::PoolClaims;
use super::operation::{OperationKind, PATIENCE, PoolOperation};
use super::state::PoolReconciler;
use crate::cluster::ClusterApi;
use crate::event::Reason;
use crate::provider::Provider;

impl<C: ClusterApi, P: Provider> PoolReconciler<'_, C, P> {
    /// Takes up the operations that an earlier leader, or a call without an answer, began.
    pub(super) fn adopt_operations(&mut self, claims: &PoolClaims) {
        let begun = self.cluster.now();
        for pool in self.pools.values().filter(|pool| pool.owner.is_some()) {
            let Some(kind) = OperationKind::of(pool.status) else { continue };
            self.records.entry(pool.name.clone()).or_default().operation.get_or_insert_with(|| {
                let subject = claims.get(&pool.name).map(|pending| pending.pod.clone());
                PoolOperation { kind, name: None, subject, begun, frees_capacity: false }
            });
        }
    }

    pub(super) async fn poll_operations(&mut self) {
        let mut has_freed_capacity = false;
        for (name, record) in &mut self.records {
            let Some(operation) = &mut record.operation else { continue };
            let (now, kind) = (self.cluster.now(), operation.kind);
            let pool = self.pools.get(name).map(|pool| &**pool);
            operation.name.take_if(|_| now >= operation.begun + PATIENCE);
            if pool.is_some_and(|pool| OperationKind::of(pool.status) == Some(kind)) {
                if operation.is_overdue(now) {
                    let verb = kind.verb();
                    let message =
                        format!("GKE is taking over 30 minutes to {verb} node pool {name}.");
                    self.recorder.record_state(
                        operation.subject.as_ref(),
                        name,
                        Reason::Unhealthy,
                        message,
                        now,
                    );
                }
                continue;
            }
            let Some(end) = operation.end(pool, self.provider).await else { continue };
            has_freed_capacity |= operation.frees_capacity && end.is_ok();
            let subject = record.operation.take().and_then(|operation| operation.subject);
            match (&end, kind) {
                (Ok(()), OperationKind::Creation) => record.failures = 0,
                (Ok(()), OperationKind::Deletion) => {}
                (Err(_), _) => record.back_off(self.settings, now),
            }
            let (reason, message) = kind.ending(name, end);
            self.recorder.record(subject.as_ref(), reason, message);
        }
        // A Job that found no room, as behind a preempted one, may find it now.
        for record in self.records.values_mut().filter(|_| has_freed_capacity) {
            record.not_before.take_if(|_| record.tried.is_some());
        }
    }
}
