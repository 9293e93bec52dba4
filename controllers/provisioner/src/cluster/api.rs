//! What the reconciler asks of a cluster.

use std::rc::Rc;
use std::time::SystemTime;

use anyhow::Result;
use slicegate_tpu::provisioning::Owner;

use crate::event::ObjectRef;
use crate::jobset::JobSetFacts;
use crate::pending::PendingPod;
use crate::verdict::Usage;

/// The `cached_` methods may be arbitrarily stale. The others ask the API server.
pub trait ClusterApi {
    fn now(&self) -> SystemTime;
    fn cached_pending_pods(&self) -> Vec<Rc<PendingPod>>;
    fn cached_jobset(&self, owner: &Owner) -> Option<Rc<JobSetFacts>>;

    /// `None` if that very pod is gone or no longer asks for a pool.
    async fn pending_pod(&self, pod: &ObjectRef) -> Result<Option<Rc<PendingPod>>>;
    async fn jobset(&self, owner: &Owner) -> Result<Option<Rc<JobSetFacts>>>;
    async fn usage(&self, pool: &str, owner: &Owner) -> Result<Usage>;
}
