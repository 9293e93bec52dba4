use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::status::phase;

type Counters = Family<[(&'static str, &'static str); 1], Counter>;

const PHASES: [&str; 6] = [
    phase::PENDING,
    phase::CREATING,
    phase::RESERVING,
    phase::RESERVE_FAILED,
    phase::RESERVED,
    phase::FAILED,
];

#[derive(Clone, Default)]
pub struct GroupMetrics {
    passes: Counters,
    transitions: Counters,
    pub writes: Counter,
    pub watch_errors: Counter,
    pub standing_back: Gauge,
}

impl GroupMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        let registry = registry.sub_registry_with_prefix("slicegate_task_groups");
        registry.register("reconciles", "Passes over a group, by result", metrics.passes.clone());
        registry.register(
            "transitions",
            "Groups that entered a phase",
            metrics.transitions.clone(),
        );
        registry.register("writes", "Writes sent to the API server", metrics.writes.clone());
        registry.register("watch_errors", "Watches that broke", metrics.watch_errors.clone());
        let help = "1 while Kuscia's own controller runs, and this one does nothing";
        registry.register("standing_back", help, metrics.standing_back.clone());
        // An alert on a counter's increase misses the first one unless the series starts at 0.
        for phase in PHASES {
            metrics.transitions.get_or_create(&[("phase", phase)]).inc_by(0);
        }
        for result in ["ok", "conflict", "error"] {
            metrics.passes.get_or_create(&[("result", result)]).inc_by(0);
        }
        metrics
    }

    pub fn count_pass(&self, result: &'static str) {
        self.passes.get_or_create(&[("result", result)]).inc();
    }

    pub fn count_transition(&self, to: &str) {
        if let Some(phase) = PHASES.into_iter().find(|phase| *phase == to) {
            self.transitions.get_or_create(&[("phase", phase)]).inc();
        }
    }
}
