//! What the reconciler may do to a pool, and what it notes of the outcome.

use std::rc::Rc;

use slicegate_tpu::provisioning::Owner;
use tracing::warn;

use super::operation::{Kind, Operation};
use super::state::Reconciler;
use crate::cluster::Cluster;
use crate::event::{ObjectRef, Reason};
use crate::pending::PendingPod;
use crate::provider::{Provider, ProviderError};
use crate::verdict::{Cause, PendingDeletion};

pub enum Action {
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

pub enum Outcome {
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

impl Action {
    pub fn pool(&self) -> &str {
        match self {
            Self::Create { name, .. } | Self::Delete { name, .. } => name,
        }
    }

    pub fn frees_capacity(&self) -> bool {
        matches!(self, Self::Delete { deletion, .. } if deletion.cause != Cause::Broken)
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Create { .. } => Kind::Creation,
            Self::Delete { .. } => Kind::Deletion,
        }
    }
}

impl<C: Cluster, P: Provider> Reconciler<'_, C, P> {
    pub(super) fn settle(&mut self, action: &Action, subject: Option<ObjectRef>, outcome: Outcome) {
        let (name, kind, verb) = (action.pool(), action.kind(), action.kind().verb());
        let (now, settings, about) = (self.cluster.now(), self.settings, subject.as_ref());
        let others_run = self.records.values().any(|record| record.operation.is_some());
        let record = self.records.entry(name.into()).or_default();
        if let (Action::Create { pending, .. }, false) = (action, matches!(outcome, Outcome::Stale))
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
            (Outcome::Started { operation, what }, _) => {
                let (reason, doing) = match kind {
                    Kind::Creation => (Reason::CreationStarted, "Creating"),
                    Kind::Deletion => (Reason::DeletionStarted, "Deleting"),
                };
                self.recorder.record(about, reason, format!("{doing} {what}"));
                let frees_capacity = action.frees_capacity();
                record.operation = Some(Operation {
                    kind,
                    name: Some(operation),
                    subject,
                    begun: now,
                    frees_capacity,
                });
                (record.deletion, record.throttled_at) = (None, None);
            }
            (Outcome::DryRun { what }, _) => {
                let message = format!("Dry run: would {verb} {what}");
                self.recorder.record_state(about, name, Reason::DryRun, message, now);
                record.not_before = Some(now + settings.gc_interval);
            }
            // The next list shows whose pool has the name.
            (Outcome::Stale | Outcome::Failed(ProviderError::Exists(_)), _) => {
                record.deletion = None
            }
            (Outcome::Kept { reason, why }, _) => {
                self.recorder.record_state(about, name, reason, why, now);
                // Pods that are terminating leave soon; those that have stayed long will stay.
                let since = record.deletion.as_ref().map_or(now, |deletion| deletion.due(settings));
                let waited = now.duration_since(since).unwrap_or_default();
                record.not_before = Some(now + (waited / 2).min(settings.gc_interval));
            }
            (Outcome::Failed(ProviderError::NotFound(_)), Kind::Deletion) => {
                record.deletion = None;
                let message = format!("Node pool {name} was already gone.");
                self.recorder.record(about, Reason::NotFound, message);
            }
            (Outcome::Failed(ProviderError::Busy(why)), _) => {
                // Creations keep their order while our own operations explain the refusal.
                if kind == Kind::Deletion || !others_run {
                    record.throttled_at = Some(now);
                }
                let reason = match kind {
                    Kind::Creation => Reason::CreationDelayed,
                    Kind::Deletion => Reason::DeletionDelayed,
                };
                let message = format!("Waiting to {verb} node pool {name}, as GKE is busy: {why}");
                self.recorder.record_state(about, name, reason, message, now);
            }
            (Outcome::Failed(error), _) => {
                record.back_off(settings, now);
                if !error.is_transient() {
                    record.not_before = Some(now + settings.backoff_max);
                }
                let message = format!("Could not {verb} node pool {name}: {error}");
                self.recorder.record(about, kind.failed(), message);
            }
        }
    }

    pub(super) fn settle_unconfirmed(&mut self, action: &Action, error: &anyhow::Error) {
        let (name, now) = (action.pool(), self.cluster.now());
        self.records.entry(name.into()).or_default().back_off(self.settings, now);
        match action.kind() {
            Kind::Creation => {
                warn!(
                    pool = name,
                    error = format!("{error:#}"),
                    "cannot confirm that it is needed"
                );
            }
            Kind::Deletion => {
                let message =
                    format!("Keeping node pool {name}, since it may be in use: {error:#}");
                self.recorder.record_state(None, name, Reason::Kept, message, now);
            }
        }
    }
}
