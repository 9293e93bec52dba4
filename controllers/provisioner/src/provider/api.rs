//! What a source of node pools offers.

use std::rc::Rc;

use crate::pool::{Pool, PoolSpec};

/// No method retries or waits. `create` and `delete` give the name of their operation.
pub trait Provider {
    async fn list(&self) -> Result<Vec<Rc<Pool>>, ProviderError>;
    async fn get(&self, name: &str) -> Result<Rc<Pool>, ProviderError>;
    async fn create<O>(&self, spec: &PoolSpec<O>) -> Result<String, ProviderError>;
    async fn delete(&self, name: &str) -> Result<String, ProviderError>;
    async fn progress(&self, operation: &str) -> Result<OperationProgress, ProviderError>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OperationProgress {
    Running,
    Done,
    Failed(String),
}

/// Errors, sorted by what to do about them.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ProviderError {
    /// No such pool or operation, or no such cluster.
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Exists(String),
    /// Other operations are in the way.
    #[error("{0}")]
    Busy(String),
    /// Someone must change the request, a role or a quota.
    #[error("{0}")]
    Refused(String),
    /// There is no token, or GKE does not take it.
    #[error("no valid credentials; check Workload Identity or GOOGLE_APPLICATION_CREDENTIALS: {0}")]
    Unauthenticated(String),
    /// It may work soon, and may have worked just now.
    #[error("{0}")]
    Unavailable(String),
}

impl ProviderError {
    /// Whether it says nothing against the request, and would stop the next one too.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Busy(_) | Self::Unauthenticated(_) | Self::Unavailable(_))
    }
}
