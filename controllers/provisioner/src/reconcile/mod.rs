//! One loop over all pools. A pass lists them, compares them with the watches (`agenda`), notes
//! the operations that have ended (`flights`), and starts new ones (`actions`).
//!
//! Nothing waits for an operation. What is remembered between passes only delays actions or
//! words events, so a restart may forget all of it.

mod actions;
mod agenda;
mod flights;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::SystemTime;

use self::flights::Flight;
use crate::cluster::Cluster;
use crate::demand::Demand;
use crate::notice::{Notice, Outbox};
use crate::pool::{Pool, Status};
use crate::provider::{Provider, ProviderError};
use crate::settings::Settings;
use crate::verdict::{self, Doom};

pub struct Reconciler<'a, C, P> {
    cluster: &'a C,
    provider: &'a P,
    settings: &'a Settings,
    /// Every pool of the cluster, ours or not, as last listed.
    pools: BTreeMap<String, Rc<Pool>>,
    listed: Option<SystemTime>,
    /// By pool name.
    records: BTreeMap<String, Record>,
    outbox: Outbox,
}

/// What is remembered of a pool that exists or is wanted.
#[derive(Default)]
struct Record {
    flight: Option<Flight>,
    doom: Option<Doom>,
    /// Since the last pool of this name that came up well.
    failures: u32,
    not_before: Option<SystemTime>,
    /// The last pod for which a creation was tried.
    tried: Option<Rc<Demand>>,
    /// When GKE was last too busy for it. That sends it to the back of the queue.
    turned_away: Option<SystemTime>,
    /// Since when its pod has been pending although the pool runs.
    unused_since: Option<SystemTime>,
}

/// The figures of a pass.
pub struct Census {
    pub pools: Vec<Status>,
    pub overdue_pools: usize,
    pub pending_jobs: usize,
}

impl Record {
    fn back_off(&mut self, settings: &Settings, now: SystemTime) {
        self.not_before = Some(now + settings.backoff(self.failures));
        self.failures = self.failures.saturating_add(1);
    }

    fn is_resting(&self, now: SystemTime) -> bool {
        self.not_before.is_some_and(|time| now < time)
    }
}

impl<'a, C: Cluster, P: Provider> Reconciler<'a, C, P> {
    pub fn new(cluster: &'a C, provider: &'a P, settings: &'a Settings) -> Self {
        let (pools, records) = (BTreeMap::new(), BTreeMap::new());
        let outbox = Outbox::new(settings.gc_interval);
        Self { cluster, provider, settings, pools, listed: None, records, outbox }
    }

    pub async fn pass(&mut self) -> Result<Census, ProviderError> {
        let demands = self.cluster.cached_demands();
        let pending_jobs = demands.len();
        if !(demands.is_empty() && self.is_quiet()) {
            let pools = self.provider.list().await?;
            self.pools = pools.into_iter().map(|pool| (pool.name.clone(), pool)).collect();
            self.listed = Some(self.cluster.now());

            let claims = self.claims(demands);
            self.adopt_flights(&claims);
            // Before flights land, since the list may be older than the end of an operation.
            let agenda = self.agenda(&claims);
            self.land_flights().await;
            self.carry_out(agenda.deletions).await;
            self.carry_out(agenda.creations).await;
        }
        let now = self.cluster.now();
        let owned = self.pools.values().filter(|pool| pool.owner.is_some());
        let dooms = self.records.values().filter_map(|record| record.doom.as_ref());
        Ok(Census {
            pools: owned.map(|pool| pool.status).collect(),
            overdue_pools: dooms.filter(|doom| doom.due(self.settings) <= now).count(),
            pending_jobs,
        })
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.outbox.take(self.cluster.now())
    }

    /// Whether the last list is recent and leaves nothing to do, so that GKE need not be asked.
    fn is_quiet(&self) -> bool {
        let is_wanted = |pool: &Rc<Pool>| {
            let jobset = pool.owner.as_ref().and_then(|owner| self.cluster.cached_jobset(owner));
            verdict::cause(pool, jobset.as_deref(), None, self.settings).is_none()
        };
        let is_settled = |record: &Record| {
            record.flight.is_none() && record.doom.is_none() && record.unused_since.is_none()
        };
        self.listed.is_some_and(|listed| self.cluster.now() < listed + self.settings.gc_interval)
            && self.records.values().all(is_settled)
            && self.pools.values().all(is_wanted)
    }
}
