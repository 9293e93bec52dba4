//! A creation or deletion that GKE is working on.

use std::time::{Duration, SystemTime};

use crate::event::{ObjectRef, Reason};
use crate::pool::{Pool, PoolStatus};
use crate::provider::{OperationProgress, Provider, ProviderError};

/// After this long, an operation is reported and no longer holds other actions back.
pub const PATIENCE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OperationKind {
    Creation,
    Deletion,
}

pub struct PoolOperation {
    pub kind: OperationKind,
    /// Unknown if another process began it. The pool's status then tells how it ends.
    pub name: Option<String>,
    pub subject: Option<ObjectRef>,
    pub begun: SystemTime,
    /// It deletes a pool for good, and not to try the same again.
    pub frees_capacity: bool,
}

impl OperationKind {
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

    pub fn delayed(self) -> Reason {
        match self {
            Self::Creation => Reason::CreationDelayed,
            Self::Deletion => Reason::DeletionDelayed,
        }
    }

    /// The Event for its start.
    pub fn start(self, what: &str) -> (Reason, String) {
        match self {
            Self::Creation => (Reason::CreationStarted, format!("Creating {what}")),
            Self::Deletion => (Reason::DeletionStarted, format!("Deleting {what}")),
        }
    }

    /// The Event for its end.
    pub fn ending(self, pool: &str, end: Result<(), String>) -> (Reason, String) {
        match (end, self) {
            (Ok(()), Self::Creation) => {
                (Reason::CreationSucceeded, format!("Created node pool {pool}."))
            }
            (Ok(()), Self::Deletion) => {
                (Reason::DeletionSucceeded, format!("Deleted node pool {pool}."))
            }
            (Err(why), _) => {
                (self.failed(), format!("Could not {} node pool {pool}: {why}", self.verb()))
            }
        }
    }

    pub fn of(status: PoolStatus) -> Option<Self> {
        match status {
            PoolStatus::Provisioning => Some(Self::Creation),
            PoolStatus::Stopping => Some(Self::Deletion),
            PoolStatus::Running | PoolStatus::Error => None,
        }
    }
}

impl PoolOperation {
    pub fn is_creation(&self) -> bool {
        self.kind == OperationKind::Creation
    }

    pub fn is_overdue(&self, now: SystemTime) -> bool {
        now >= self.begun + PATIENCE
    }

    /// How it ended, or `None` if that is not yet known.
    pub async fn end(
        &mut self,
        pool: Option<&Pool>,
        provider: &impl Provider,
    ) -> Option<Result<(), String>> {
        let by_status = match (self.kind, pool) {
            (OperationKind::Creation, Some(pool)) if pool.status == PoolStatus::Running => Ok(()),
            (OperationKind::Deletion, None) => Ok(()),
            (OperationKind::Creation, None) => Err("the pool has disappeared".into()),
            (_, Some(pool)) if pool.status == PoolStatus::Error => Err(pool.problem().into()),
            (_, Some(pool)) => Err(format!("the pool is {}", pool.status.name())),
        };
        let Some(name) = &self.name else { return Some(by_status) };
        let has_failed =
            self.is_creation() && pool.is_some_and(|it| it.status == PoolStatus::Error);
        match provider.progress(name).await {
            Ok(OperationProgress::Running) => None,
            Ok(OperationProgress::Failed(why)) => Some(Err(why)),
            _ if by_status.is_ok() || has_failed => Some(by_status),
            // The list may be older than this answer, so the next one decides.
            Ok(OperationProgress::Done) | Err(ProviderError::NotFound(_)) => {
                self.name = None;
                None
            }
            Err(_) => None,
        }
    }
}
