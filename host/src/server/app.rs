use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;
use tokio::sync::Semaphore;

use super::batches::Batches;
use super::body::BodyReader;
use super::metrics::Metrics;
use crate::admission::{Chain, Policy};
use crate::context::ClusterContext;

/// What all requests share.
pub struct App {
    pub chain: ArcSwap<Chain>,
    pub cluster: Option<Arc<ClusterContext>>,
    pub metrics: Arc<Metrics>,
    pub bodies: BodyReader,
    pub in_flight: Semaphore,
    pub max_in_flight: u32,
    pub batches: Batches,
    pub was_ready: AtomicBool,
    pub stopping: AtomicBool,
}

impl App {
    pub fn install(&self, chain: Chain) {
        if let Some(cluster) = &self.cluster {
            cluster.watch_only(chain.policies().iter().flat_map(Policy::views));
        }
        let policies = chain.policies().iter().map(Policy::name).collect::<Vec<_>>().join(",");
        self.chain.store(Arc::new(chain));
        tracing::info!(policies, "the policies are loaded");
    }
}
