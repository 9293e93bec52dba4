//! What the provisioner reads from Kubernetes.

mod cache;
mod events;
mod kubernetes;

use std::rc::Rc;
use std::time::SystemTime;

use anyhow::Result;

pub use self::kubernetes::Kubernetes;
use crate::demand::Demand;
use crate::jobset::JobSet;
use crate::notice::Subject;
use crate::pool::Owner;
use crate::verdict::Usage;

/// The `cached_` methods may be arbitrarily stale. The others ask the API server.
pub trait Cluster {
    fn now(&self) -> SystemTime;
    fn cached_demands(&self) -> Vec<Rc<Demand>>;
    fn cached_jobset(&self, owner: &Owner) -> Option<Rc<JobSet>>;

    /// `None` if that very pod is gone or no longer asks for a pool.
    async fn demand(&self, pod: &Subject) -> Result<Option<Rc<Demand>>>;
    async fn jobset(&self, owner: &Owner) -> Result<Option<Rc<JobSet>>>;
    async fn usage(&self, pool: &str, owner: &Owner) -> Result<Usage>;
}
