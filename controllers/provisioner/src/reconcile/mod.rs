//! One loop over all pools. A pass lists them, compares them with the watches (`claims`,
//! `proposals`), notes the operations that have ended (`poll`), and starts new ones
//! (`actions`).
//!
//! Nothing waits for an operation. What is remembered between passes only delays actions or
//! words events, so a restart may forget all of it.

mod actions;
mod claims;
mod operation;
mod outcome;
mod poll;
mod proposals;
mod state;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use self::actions::USAGE_LIFETIME;
pub use self::operation::{OperationKind, PATIENCE, PoolOperation};
pub use self::outcome::ActionOutcome;
pub use self::state::PoolReconciler;
use self::state::Record;
use crate::cluster::ClusterApi;
use crate::event::{PoolEvent, Recorder};
use crate::pool::{Pool, PoolStatus};
use crate::provider::{Provider, ProviderError};
use crate::settings::ProvisionerSettings;
use crate::verdict;

/// The figures of a pass.
pub struct PassStats {
    pub pools: Vec<PoolStatus>,
    pub overdue_pools: usize,
    pub pending_jobs: usize,
}

impl<'a, C: ClusterApi, P: Provider> PoolReconciler<'a, C, P> {
    pub fn new(cluster: &'a C, provider: &'a P, settings: &'a ProvisionerSettings) -> Self {
        let (pools, records) = (BTreeMap::new(), BTreeMap::new());
        let recorder = Recorder::new(settings.gc_interval);
        Self { cluster, provider, settings, pools, listed: None, records, recorder }
    }

    pub async fn pass(&mut self) -> Result<PassStats, ProviderError> {
        let pending_pods = self.pods_to_serve();
        let pending_jobs = pending_pods.len();
        if !(pending_pods.is_empty() && self.is_quiet()) {
            let pools = self.provider.list().await?;
            self.pools = pools.into_iter().map(|pool| (pool.name.clone(), pool)).collect();
            self.listed = Some(self.cluster.now());

            let claims = self.claims(pending_pods);
            self.adopt_operations(&claims);
            self.point_at_suspended_pools(&claims);
            // Before the poll, since the list may be older than the end of an operation.
            let proposals = self.propose(&claims);
            self.poll_operations().await;
            self.carry_out(proposals.deletions).await;
            self.carry_out(proposals.creations).await;
        }
        let now = self.cluster.now();
        let owned = self.pools.values().filter(|pool| pool.owner.is_some());
        let deletions = self.records.values().filter_map(|record| record.deletion.as_ref());
        Ok(PassStats {
            pools: owned.map(|pool| pool.status).collect(),
            overdue_pools: deletions.filter(|deletion| deletion.due(self.settings) <= now).count(),
            pending_jobs,
        })
    }

    pub fn take_events(&mut self) -> Vec<PoolEvent> {
        self.recorder.take(self.cluster.now())
    }

    /// Whether the last list is recent and leaves nothing to do, so that GKE need not be asked.
    fn is_quiet(&self) -> bool {
        let is_wanted = |pool: &Rc<Pool>| {
            let jobset = pool.owner.as_ref().and_then(|owner| self.cluster.cached_jobset(owner));
            verdict::cause(pool, jobset.as_deref(), None, self.settings).is_none()
        };
        let is_settled = |record: &Record| {
            record.operation.is_none() && record.deletion.is_none() && record.unused_since.is_none()
        };
        self.listed.is_some_and(|listed| self.cluster.now() < listed + self.settings.gc_interval)
            && self.records.values().all(is_settled)
            && self.pools.values().all(is_wanted)
    }
}
