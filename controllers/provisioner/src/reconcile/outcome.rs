//! What the reconciler may do to a pool, and what it notes of the outcome.

use std::rc::Rc;

use slicegate_tpu::provisioning::Owner;
use tracing::warn;

use super::operation::{OperationKind, PoolOperation};
use super::state::PoolReconciler;
use crate::cluster::ClusterApi;
use crate::event::{ObjectRef, Reason};
use crate::pending::PendingPod;
use crate::provider::{Provider, ProviderError};
use crate::verdict::{DeletionCause, PendingDeletion};

pub enum PoolAction {
    Create {
        name: String,
        pending: Rc<PendingPod>,
    },
    Delete {
        name: String,
        owner: Owner,
        deletion: PendingDeletion,
        pending: Option<Rc<PendingPod>>,
    },
}

pub enum ActionOutcome {
    Started {
        operation: String,
        what: String,
    },
    DryRun {
        what: String,
    },
    /// The uncached reads disagree with the watches.
    Stale,
    Kept {
        reason: Reason,
        why: String,
    },
    Failed(ProviderError),
}

impl ActionOutcome {
    /// `call` gives the name of its operation.
    pub fn of_call(call: Result<String, ProviderError>, what: String) -> Self {
        call.map_or_else(Self::Failed, |operation| Self::Started { operation, what })
    }
}

impl PoolAction {
    pub fn pool(&self) -> &str {
        match self {
            Self::Create { name, .. } | Self::Delete { name, .. } => name,
        }
    }

    pub fn frees_capacity(&self) -> bool {
        matches!(self, Self::Delete { deletion, .. } if deletion.cause != DeletionCause::Broken)
    }

    pub fn kind(&self) -> OperationKind {
        match self {
            Self::Create { .. } => OperationKind::Creation,
            Self::Delete { .. } => OperationKind::Deletion,
        }
    }
}

impl<C: ClusterApi, P: Provider> PoolReconciler<'_, C, P> {
    pub(super) fn settle(
        &mut self,
        action: &PoolAction,
        subject: Option<ObjectRef>,
        outcome: ActionOutcome,
    ) {
        let (name, kind, verb) = (action.pool(), action.kind(), action.kind().verb());
        let (now, settings, about) = (self.cluster.now(), self.settings, subject.as_ref());
        let others_run = self.records.values().any(|record| record.operation.is_some());
        let record = self.records.entry(name.into()).or_default();
        if let (PoolAction::Create { pending, .. }, false) =
            (action, matches!(outcome, ActionOutcome::Stale))
        {
            record.tried = Some(pending.clone());
            if let Some(spec) = pending.pool.as_ref().ok().filter(|spec| !spec.doubts.is_empty()) {
                self.recorder.record_state(
                    about,
                    name,
                    Reason::Doubtful,
                    spec.doubts.join(" "),
                    now,
                );
            }
        }
        match (outcome, kind) {
            (ActionOutcome::Started { operation, what }, _) => {
                let (reason, message) = kind.start(&what);
                self.recorder.record(about, reason, message);
                let frees_capacity = action.frees_capacity();
                record.operation = Some(PoolOperation {
                    kind,
                    name: Some(operation),
                    subject,
                    begun: now,
                    frees_capacity,
                });
                (record.deletion, record.throttled_at) = (None, None);
            }
            (ActionOutcome::DryRun { what }, _) => {
                let message = format!("Dry run: would {verb} {what}");
                self.recorder.record_state(about, name, Reason::DryRun, message, now);
                record.not_before = Some(now + settings.gc_interval);
            }
            // The next list shows whose pool has the name.
            (ActionOutcome::Stale | ActionOutcome::Failed(ProviderError::Exists(_)), _) => {
                record.deletion = None
            }
            (ActionOutcome::Kept { reason, why }, _) => {
                self.recorder.record_state(about, name, reason, why, now);
                // Pods that are terminating leave soon; those that have stayed long will stay.
                let since = record.deletion.as_ref().map_or(now, |deletion| deletion.due(settings));
                let waited = now.duration_since(since).unwrap_or_default();
                record.not_before = Some(now + (waited / 2).min(settings.gc_interval));
            }
            (ActionOutcome::Failed(ProviderError::NotFound(_)), OperationKind::Deletion) => {
                record.deletion = None;
                let message = format!("Node pool {name} was already gone.");
                self.recorder.record(about, Reason::NotFound, message);
            }
            (ActionOutcome::Failed(ProviderError::Busy(why)), _) => {
                // Creations keep their order while our own operations explain the refusal.
                if kind == OperationKind::Deletion || !others_run {
                    record.throttled_at = Some(now);
                }
                let message = format!("Waiting to {verb} node pool {name}, as GKE is busy: {why}");
                self.recorder.record_state(about, name, kind.delayed(), message, now);
            }
            (ActionOutcome::Failed(error), _) => {
                record.back_off(settings, now);
                if !error.is_transient() {
                    record.not_before = Some(now + settings.backoff_max);
                }
                let message = format!("Could not {verb} node pool {name}: {error}");
                self.recorder.record(about, kind.failed(), message);
            }
        }
    }

    pub(super) fn settle_unconfirmed(&mut self, action: &PoolAction, error: &anyhow::Error) {
        let (name, now) = (action.pool(), self.cluster.now());
        self.records.entry(name.into()).or_default().back_off(self.settings, now);
        match action.kind() {
            OperationKind::Creation => {
                warn!(
                    pool = name,
                    error = format!("{error:#}"),
                    "cannot confirm that it is needed"
                );
            }
            OperationKind::Deletion => {
                let message =
                    format!("Keeping node pool {name}, since it may be in use: {error:#}");
                self.recorder.record_state(None, name, Reason::Kept, message, now);
            }
        }
    }
}
