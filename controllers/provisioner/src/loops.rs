//! Runs the reconcilers, pass after pass, for ever.

use tracing::{info, warn};

use crate::backoff::Backoff;
use crate::cluster::{Clock, Kubernetes};
use crate::event::PoolEvent;
use crate::metrics::ProvisionerMetrics;
use crate::provider::{Provider, ProviderError};
use crate::reconcile::PoolReconciler;
use crate::settings::ProvisionerSettings;
use crate::slices::SliceReconciler;
use crate::static_pools::StaticReconciler;

pub struct Loops<'a, P> {
    pub cluster: &'a Kubernetes,
    pub provider: &'a P,
    pub settings: &'a ProvisionerSettings,
    pub metrics: &'a ProvisionerMetrics,
}

impl<P: Provider> Loops<'_, P> {
    pub async fn pools_of_jobs(&self) {
        let Self { cluster, settings, .. } = *self;
        cluster.synced().await;
        info!(dry_run = settings.dry_run, paused = settings.pause_creation, "watching for Jobs");
        let (mut reconciler, mut backoff) =
            (PoolReconciler::new(cluster, self.provider, settings), Backoff::default());
        loop {
            if !backoff.is_waiting(cluster.now()) {
                let pass = reconciler.pass().await;
                self.metrics.record(&pass);
                self.note(pass.err(), &mut backoff);
                self.publish(reconciler.take_events()).await;
            }
            tokio::time::sleep(settings.poll_interval).await;
        }
    }

    /// They take turns, so that no Slice is made between the check of a pool and its deletion.
    pub async fn slices_and_static_pools(&self) {
        let Self { cluster, settings, .. } = *self;
        let mut slices = SliceReconciler::new(cluster, settings);
        let (mut pools, mut backoff) =
            (StaticReconciler::new(cluster, self.provider, settings), Backoff::default());
        loop {
            if cluster.has_synced_slices() {
                slices.pass().await;
                self.publish(slices.take_events()).await;
            }
            if cluster.has_synced_declared() && !backoff.is_waiting(cluster.now()) {
                let pass = pools.pass().await;
                self.metrics.record_static(&pass);
                self.note(pass.err(), &mut backoff);
                self.publish(pools.take_events()).await;
            }
            tokio::time::sleep(settings.poll_interval).await;
        }
    }

    fn note(&self, failure: Option<ProviderError>, backoff: &mut Backoff) {
        let Some(error) = failure else { return *backoff = Backoff::default() };
        warn!(error = error.to_string(), "cannot list the node pools; will try again");
        backoff.fail_up_to(self.settings.gc_interval, self.settings, self.cluster.now());
    }

    async fn publish(&self, events: Vec<PoolEvent>) {
        self.metrics.count(&events);
        self.cluster.publish(events).await;
    }
}
