//! What the reconcilers ask of a cluster. The `cached_` methods may be arbitrarily stale. The others
//! ask the API server.

use std::rc::Rc;
use std::time::SystemTime;

use anyhow::Result;
use slicegate_tpu::provisioning::Owner;
use slicegate_workloads::slice_objects::SliceSpec;

use crate::event::ObjectRef;
use crate::jobset::JobSetFacts;
use crate::pending::PendingPod;
use crate::slices::{Slice, SliceOwner, SliceWorkload, WorkloadEdit};
use crate::static_pools::{Declared, Occupancy};
use crate::verdict::Usage;

pub trait Clock {
    fn now(&self) -> SystemTime;
}

pub trait ClusterApi: Clock {
    fn cached_pending_pods(&self) -> Vec<Rc<PendingPod>>;
    fn cached_jobset(&self, owner: &Owner) -> Option<Rc<JobSetFacts>>;

    /// `None` if that very pod is gone or no longer asks for a pool.
    async fn pending_pod(&self, pod: &ObjectRef) -> Result<Option<Rc<PendingPod>>>;
    async fn jobset(&self, owner: &Owner) -> Result<Option<Rc<JobSetFacts>>>;
    async fn usage(&self, pool: &str, owner: &Owner) -> Result<Usage>;
    /// Whether one of the pod's claims is for NICs.
    async fn claims_nics(&self, pod: &PendingPod) -> Result<bool>;
}

pub trait SliceApi: Clock {
    fn cached_workloads(&self) -> Vec<Rc<SliceWorkload>>;
    fn cached_slices(&self) -> Vec<Rc<Slice>>;

    async fn workload(&self, owner: &SliceOwner) -> Result<Option<Rc<SliceWorkload>>>;
    async fn slices(&self) -> Result<Vec<Rc<Slice>>>;
    async fn create_slice(&self, owner: &SliceOwner, name: &str, spec: &SliceSpec) -> Result<()>;
    /// It never deletes a later Slice of the same name.
    async fn delete_slice(&self, slice: &Slice) -> Result<()>;
    /// Gives false, and changes nothing, if the workload has changed since it was read.
    async fn edit(&self, workload: &SliceWorkload, edit: &WorkloadEdit) -> Result<bool>;
}

pub trait StaticPoolApi: SliceApi {
    /// `None` if there is no ConfigMap.
    fn cached_declared(&self) -> Option<Rc<Declared>>;

    async fn declared(&self) -> Result<Option<Rc<Declared>>>;
    async fn occupancy(&self, pool: &str) -> Result<Occupancy>;
}
