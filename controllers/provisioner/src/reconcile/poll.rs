//! Operations that are under way.

use std::time::{Duration, SystemTime};

use super::Reconciler;
use super::agenda::Claims;
use crate::cluster::Cluster;
use crate::notice::{Reason, Subject};
use crate::pool::{Pool, Status};
use crate::provider::{Progress, Provider, ProviderError};

/// After this long, an operation is reported and no longer holds other actions back.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Creation,
    Deletion,
}

pub struct Flight {
    pub kind: Kind,
    /// Unknown if another process began it. The pool's status then tells how it ends.
    pub operation: Option<String>,
    pub subject: Option<Subject>,
    pub begun: SystemTime,
}

impl Kind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Creation => "create",
            Self::Deletion => "delete",
        }
    }

    pub fn failed(self) -> Reason {
        match self {
            Self::Creation => Reason::CreationFailed,
            Self::Deletion => Reason::DeletionFailed,
        }
    }

    fn of(status: Status) -> Option<Self> {
        match status {
            Status::Provisioning => Some(Self::Creation),
            Status::Stopping => Some(Self::Deletion),
            Status::Running | Status::Error => None,
        }
    }
}

impl Flight {
    pub fn is_creation(&self) -> bool {
        self.kind == Kind::Creation
    }

    pub fn is_overdue(&self, now: SystemTime) -> bool {
        now >= self.begun + PATIENCE
    }

    /// How it ended, or `None` if that is not yet known.
    async fn end(
        &mut self,
        pool: Option<&Pool>,
        provider: &impl Provider,
    ) -> Option<Result<(), String>> {
        let by_status = match (self.kind, pool) {
            (Kind::Creation, Some(pool)) if pool.status == Status::Running => Ok(()),
            (Kind::Deletion, None) => Ok(()),
            (Kind::Creation, None) => Err("the pool has disappeared".into()),
            (_, Some(pool)) if pool.status == Status::Error => Err(pool.problem().into()),
            (_, Some(pool)) => Err(format!("the pool is {}", pool.status.name())),
        };
        let Some(operation) = &self.operation else { return Some(by_status) };
        let has_failed = self.is_creation() && pool.is_some_and(|it| it.status == Status::Error);
        match provider.progress(operation).await {
            Ok(Progress::Running) => None,
            Ok(Progress::Failed(why)) => Some(Err(why)),
            _ if by_status.is_ok() || has_failed => Some(by_status),
            // The list may be older than this answer, so the next one decides.
            Ok(Progress::Done) | Err(ProviderError::NotFound(_)) => {
                self.operation = None;
                None
            }
            Err(_) => None,
        }
    }
}

impl<C: Cluster, P: Provider> Reconciler<'_, C, P> {
    /// Takes up the operations that an earlier leader, or a call without an answer, began.
    pub(super) fn adopt_flights(&mut self, claims: &Claims) {
        let begun = self.cluster.now();
        for pool in self.pools.values().filter(|pool| pool.owner.is_some()) {
            let Some(kind) = Kind::of(pool.status) else { continue };
            self.records.entry(pool.name.clone()).or_default().flight.get_or_insert_with(|| {
                let subject = claims.get(&pool.name).map(|demand| demand.pod.clone());
                Flight { kind, operation: None, subject, begun }
            });
        }
    }

    pub(super) async fn land_flights(&mut self) {
        for (name, record) in &mut self.records {
            let Some(flight) = &mut record.flight else { continue };
            let (now, kind) = (self.cluster.now(), flight.kind);
            let pool = self.pools.get(name).map(|pool| &**pool);
            flight.operation.take_if(|_| now >= flight.begun + PATIENCE);
            if pool.is_some_and(|pool| Kind::of(pool.status) == Some(kind)) {
                if flight.is_overdue(now) {
                    let verb = kind.verb();
                    let message =
                        format!("GKE is taking over 30 minutes to {verb} node pool {name}.");
                    self.outbox.remind(
                        flight.subject.as_ref(),
                        name,
                        Reason::Unhealthy,
                        message,
                        now,
                    );
                }
                continue;
            }
            let Some(end) = flight.end(pool, self.provider).await else { continue };
            let subject = record.flight.take().and_then(|flight| flight.subject);
            let (reason, message) = match (end, kind) {
                (Ok(()), Kind::Creation) => {
                    record.failures = 0;
                    (Reason::CreationSucceeded, format!("Created node pool {name}."))
                }
                (Ok(()), Kind::Deletion) => {
                    (Reason::DeletionSucceeded, format!("Deleted node pool {name}."))
                }
                (Err(why), _) => {
                    record.back_off(self.settings, now);
                    (kind.failed(), format!("Could not {} node pool {name}: {why}", kind.verb()))
                }
            };
            self.outbox.tell(subject.as_ref(), reason, message);
        }
    }
}
