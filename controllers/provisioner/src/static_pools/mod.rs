//! One pool for each sub-block that the ConfigMap declares.
//!
//! ```text
//! ConfigMap ─ format ─ declared ─┬─► proposals ─► actions ─► provider
//! pool list ─────────── verdict ─┘
//! ```
//!
//! As for the pools of Jobs, the watch only proposes, nothing waits for an operation, and a restart
//! may forget all that is remembered.

mod actions;
mod declared;
mod format;
mod proposals;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::SystemTime;

use self::declared::StaticPool;
pub use self::declared::{CONFIG_MAP, Declared, STATIC_MANAGER, is_static};
pub use self::verdict::Occupancy;
use crate::backoff::Backoff;
use crate::cluster::StaticPoolApi;
use crate::event::{ObjectRef, PoolEvent, Reason, Recorder};
use crate::pool::{Pool, PoolStatus};
use crate::provider::{Provider, ProviderError};
use crate::reconcile::{OperationKind, PATIENCE, PoolOperation};
use crate::settings::ProvisionerSettings;
use crate::verdict::PendingDeletion;

pub struct StaticReconciler<'a, C, P> {
    cluster: &'a C,
    provider: &'a P,
    settings: &'a ProvisionerSettings,
    /// Every pool of the cluster, ours or not, as last listed.
    pools: BTreeMap<String, Rc<Pool>>,
    listed: Option<SystemTime>,
    /// By pool name.
    records: BTreeMap<String, Record>,
    /// The ConfigMap, which the Events are about.
    subject: Option<ObjectRef>,
    recorder: Recorder,
}

#[derive(Default)]
struct Record {
    operation: Option<PoolOperation>,
    deletion: Option<PendingDeletion>,
    backoff: Backoff,
    /// The declaration that GKE last refused to make.
    refused: Option<Box<StaticPool>>,
}

impl<'a, C: StaticPoolApi, P: Provider> StaticReconciler<'a, C, P> {
    pub fn new(cluster: &'a C, provider: &'a P, settings: &'a ProvisionerSettings) -> Self {
        let (pools, records, recorder) =
            (BTreeMap::new(), BTreeMap::new(), Recorder::new(settings.gc_interval));
        Self { cluster, provider, settings, pools, listed: None, records, subject: None, recorder }
    }

    /// Gives the status of each static pool.
    pub async fn pass(&mut self) -> Result<Vec<PoolStatus>, ProviderError> {
        let declared = self.cluster.cached_declared();
        self.subject = declared.as_ref().map(|declared| declared.subject.clone());
        let is_recent =
            self.listed.is_some_and(|at| self.cluster.now() < at + self.settings.gc_interval);
        let is_quiet = is_recent
            && self.records.values().all(|record| record.operation.is_none())
            && declared.as_ref().is_none_or(|declared| self.propose(declared).is_empty());
        if let Some(fault) = declared.as_ref().and_then(|declared| declared.faults.first()) {
            let message = format!(
                "No static pool is deleted or replaced until the ConfigMap is mended: {fault}."
            );
            self.tell("", Reason::ConfigInvalid, message);
        }
        if !is_quiet {
            let pools = self.provider.list().await?;
            self.pools = pools.into_iter().map(|pool| (pool.name.clone(), pool)).collect();
            self.listed = Some(self.cluster.now());
            self.adopt_operations();
            // Before the poll, since the list may be older than the end of an operation.
            let proposals =
                declared.as_ref().map(|declared| self.propose(declared)).unwrap_or_default();
            self.poll_operations().await;
            self.carry_out(proposals).await;
        }
        let statuses: Vec<_> =
            self.pools.values().filter(|pool| is_static(pool)).map(|pool| pool.status).collect();
        if declared.is_none() && !statuses.is_empty() {
            let namespace = &self.settings.slices.namespace;
            let message = format!(
                "The static pools stay as they are: there is no ConfigMap {namespace}/{CONFIG_MAP}."
            );
            self.tell("", Reason::ConfigInvalid, message);
        }
        Ok(statuses)
    }

    pub fn take_events(&mut self) -> Vec<PoolEvent> {
        self.recorder.take(self.cluster.now())
    }

    /// Tells of a state that lasts.
    fn tell(&mut self, pool: &str, reason: Reason, message: String) {
        self.recorder.record_state(
            self.subject.as_ref(),
            pool,
            reason,
            message,
            self.cluster.now(),
        );
    }

    fn begin(&mut self, pool: &str, kind: OperationKind, name: Option<String>) {
        let operation = PoolOperation {
            kind,
            name,
            subject: None,
            begun: self.cluster.now(),
            frees_capacity: false,
        };
        let record = self.records.entry(pool.into()).or_default();
        record.operation.get_or_insert(operation);
        (record.deletion, record.refused) = (None, None);
    }

    /// Takes up the operations that an earlier leader, or a call without an answer, began.
    fn adopt_operations(&mut self) {
        let ours = self.pools.values().filter(|pool| is_static(pool));
        let running: Vec<_> =
            ours.filter_map(|pool| Some((pool.clone(), OperationKind::of(pool.status)?))).collect();
        running.into_iter().for_each(|(pool, kind)| self.begin(&pool.name, kind, None));
    }

    /// An operation that takes too long gives up its turn to the next.
    fn is_late(settings: &ProvisionerSettings, operation: &PoolOperation, now: SystemTime) -> bool {
        now >= operation.begun
            + if operation.is_creation() { settings.slices.create_timeout } else { PATIENCE }
    }

    async fn poll_operations(&mut self) {
        let subject = self.subject.as_ref();
        for (name, record) in &mut self.records {
            let Some(operation) = &mut record.operation else { continue };
            let (now, kind, pool) =
                (self.cluster.now(), operation.kind, self.pools.get(name).map(|pool| &**pool));
            if pool.is_some_and(|pool| OperationKind::of(pool.status) == Some(kind)) {
                if Self::is_late(self.settings, operation, now) {
                    let message = format!(
                        "GKE is taking too long to {} node pool {name}. Others go ahead.",
                        kind.verb()
                    );
                    self.recorder.record_state(subject, name, Reason::Unhealthy, message, now);
                }
                continue;
            }
            operation.name.take_if(|_| now >= operation.begun + PATIENCE);
            let Some(end) = operation.end(pool, self.provider).await else { continue };
            record.operation = None;
            match (&end, kind) {
                (Err(_), _) => record.backoff.fail(self.settings, now),
                (Ok(()), OperationKind::Creation) => record.backoff = Backoff::default(),
                (Ok(()), OperationKind::Deletion) => {}
            }
            let (reason, message) = kind.ending(name, end);
            self.recorder.record(subject, reason, message);
        }
    }
}
