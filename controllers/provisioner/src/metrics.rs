use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::event::{PoolEvent, Reason};
use crate::pool::PoolStatus;
use crate::provider::ProviderError;
use crate::reconcile::PassStats;

type Label = [(&'static str, String); 1];

#[derive(Default)]
pub struct ProvisionerMetrics {
    pools: Family<Label, Gauge>,
    static_pools: Family<Label, Gauge>,
    overdue_pools: Gauge,
    pending_jobs: Gauge,
    events: Family<Label, Counter>,
    failed_passes: Counter,
    last_pass: Gauge,
    pub credential_errors: Counter,
    pub kubernetes_errors: Counter,
}

impl ProvisionerMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        let Self { pools, overdue_pools, pending_jobs, events, failed_passes, last_pass, .. } =
            &metrics;
        let registry = registry.sub_registry_with_prefix("slicegate_provisioner");
        registry.register("pools", "Node pools that the provisioner owns", pools.clone());
        registry.register("static_pools", "Static node pools", metrics.static_pools.clone());
        registry.register(
            "overdue_pools",
            "Pools that are no longer wanted and have outlived the deletion delay",
            overdue_pools.clone(),
        );
        registry.register(
            "pending_jobs",
            "Jobs whose first pod fits no node",
            pending_jobs.clone(),
        );
        registry.register("events", "Events that were reported", events.clone());
        registry.register(
            "failed_passes",
            "Passes that could not list the node pools",
            failed_passes.clone(),
        );
        registry.register(
            "last_pass_timestamp_seconds",
            "When a pass last succeeded",
            last_pass.clone(),
        );
        registry.register(
            "credential_errors",
            "Calls to GKE that failed for want of a valid token",
            metrics.credential_errors.clone(),
        );
        registry.register(
            "kubernetes_errors",
            "Watches, reads and writes of Events that the API server failed",
            metrics.kubernetes_errors.clone(),
        );
        // A series that starts at 1 shows no increase.
        for reason in Reason::ALL {
            events.get_or_create(&[("reason", reason.name())]).inc_by(0);
        }
        metrics
    }

    pub fn count(&self, events: &[PoolEvent]) {
        for event in events {
            self.events.get_or_create(&[("reason", event.reason.name())]).inc();
        }
    }

    pub fn record_static(&self, pass: &Result<Vec<PoolStatus>, ProviderError>) {
        match pass {
            Ok(pools) => set_by_status(&self.static_pools, pools),
            Err(_) => drop(self.failed_passes.inc()),
        }
    }

    pub fn record(&self, pass: &Result<PassStats, ProviderError>) {
        let Ok(stats) = pass else {
            self.failed_passes.inc();
            return;
        };
        set_by_status(&self.pools, &stats.pools);
        self.overdue_pools.set(stats.overdue_pools as i64);
        self.pending_jobs.set(stats.pending_jobs as i64);
        self.last_pass.set(jiff::Timestamp::now().as_second());
    }
}

fn set_by_status(gauges: &Family<Label, Gauge>, pools: &[PoolStatus]) {
    for status in PoolStatus::ALL {
        let count = pools.iter().filter(|found| **found == status).count();
        gauges.get_or_create(&[("status", status.name().into())]).set(count as i64);
    }
}
