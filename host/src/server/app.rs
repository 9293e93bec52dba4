use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;
use tokio::sync::Semaphore;

use super::batches::Batches;
use super::large::LargeReviews;
use super::metrics::Metrics;
use crate::admission::{Chain, Policy};
use crate::context::ClusterContext;
use crate::overload::Budget;

/// What all requests share.
pub struct App {
    pub chain: ArcSwap<Chain>,
    pub cluster: Option<Arc<ClusterContext>>,
    pub metrics: Arc<Metrics>,
    pub bodies: Arc<Budget>,
    pub evaluations: Arc<Budget>,
    pub large_reviews: LargeReviews,
    pub in_flight: Semaphore,
    pub max_in_flight: u32,
    pub batches: Batches,
    pub was_ready: AtomicBool,
    pub stopping: AtomicBool,
}

impl App {
    /// A watch that fails later leaves the server ready: the API server then answers its lists.
    pub fn readiness(&self) -> Result<(), String> {
        let mut watches = self.cluster.iter().flat_map(|cluster| cluster.watch_states());
        match watches.find(|watch| !watch.has_synced) {
            _ if self.stopping.load(Ordering::Relaxed) => Err("the server is shutting down".into()),
            Some(watch) if !self.was_ready.load(Ordering::Relaxed) => {
                let trouble = watch.trouble.unwrap_or_default();
                Err(format!("the watch of {} is not in sync: {trouble}", watch.kind))
            }
            _ => {
                self.was_ready.store(true, Ordering::Relaxed);
                Ok(())
            }
        }
    }

    pub fn install(&self, chain: Chain) {
        if let Some(cluster) = &self.cluster {
            cluster.watch_only(chain.policies().iter().flat_map(Policy::views));
        }
        let policies = chain.policies().iter().map(Policy::name).collect::<Vec<_>>().join(",");
        self.chain.store(Arc::new(chain));
        tracing::info!(policies, "the policies are loaded");
    }
}
