use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use slicegate_kit::names::is_label_value;
use slicegate_kit::{Code, Severity};

use super::decision_log::told;
use crate::admission::Outcome;
use crate::context::WatchState;

const MAX_SERIES: usize = 256;

type MetricLabels<const N: usize> = [(&'static str, String); N];

/// Counters with a label that modules choose, so that their number needs a bound.
struct Bounded<const N: usize> {
    family: Family<MetricLabels<N>, Counter>,
    series: AtomicUsize,
}

impl<const N: usize> Bounded<N> {
    fn new(registry: &mut Registry, name: &str, help: &str) -> Self {
        Self { family: add(registry, Family::default(), name, help), series: AtomicUsize::new(0) }
    }

    /// Tells whether there was room for the series.
    fn add(&self, labels: MetricLabels<N>, times: u64) -> bool {
        let is_known = self.family.get(&labels).is_some();
        let has_room = is_known || self.series.fetch_add(1, Ordering::Relaxed) < MAX_SERIES;
        if has_room {
            self.family.get_or_create(&labels).inc_by(times);
        }
        has_room
    }
}

pub struct Metrics {
    registry: Registry,
    decisions: Family<MetricLabels<3>, Counter>,
    evaluation_time: Family<MetricLabels<1>, Histogram>,
    events: Bounded<2>,
    findings: Bounded<4>,
    context_calls: Family<MetricLabels<3>, Counter>,
    context_time: Family<MetricLabels<1>, Histogram>,
    refusals: Family<MetricLabels<1>, Counter>,
    overloads: Family<MetricLabels<1>, Counter>,
    reloads: Family<MetricLabels<2>, Counter>,
    stale: Family<MetricLabels<1>, Gauge>,
    watch_up: Family<MetricLabels<1>, Gauge>,
    in_flight: Gauge,
    pub certificate_expiry: Gauge,
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> MetricLabels<N> {
    pairs.map(|(name, value)| (name, value.into()))
}

/// From 0.1 ms to 3.3 s.
fn latencies() -> Family<MetricLabels<1>, Histogram> {
    Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0001, 2.0, 16)))
}

fn add<M: Metric + Clone>(registry: &mut Registry, metric: M, name: &str, help: &str) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn result(succeeded: bool) -> &'static str {
    if succeeded { "ok" } else { "error" }
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("slicegate");
        let to = &mut registry;
        Self {
            decisions: add(to, Family::default(), "decisions", "Requests that a policy judged"),
            evaluation_time: add(
                to,
                latencies(),
                "evaluation_seconds",
                "A policy's time, context calls included",
            ),
            events: Bounded::new(to, "policy_events", "Events that a policy counted"),
            findings: Bounded::new(to, "findings", "Errors and warnings that a policy gave"),
            context_calls: add(
                to,
                Family::default(),
                "context_calls",
                "Reads of the cluster by policies",
            ),
            context_time: add(to, latencies(), "context_call_seconds", "The time of those reads"),
            refusals: add(
                to,
                Family::default(),
                "refused_requests",
                "Requests that reached no policy",
            ),
            overloads: add(to, Family::default(), "overloads", "Answers of 429, by what ran out"),
            reloads: add(to, Family::default(), "reloads", "Changed files that were read"),
            stale: add(to, Family::default(), "file_refused", "1 while a changed file is refused"),
            watch_up: add(to, Family::default(), "watch_up", "1 while a watch follows the cluster"),
            in_flight: add(to, Gauge::default(), "requests_in_flight", "Requests being judged"),
            certificate_expiry: add(
                to,
                Gauge::default(),
                "certificate_expiry_timestamp_seconds",
                "When the serving certificate expires",
            ),
            registry,
        }
    }

    pub fn count_outcome(&self, outcome: &Outcome) {
        for verdict in &outcome.verdicts {
            let policy = ("policy", &*verdict.policy);
            let mode = ("mode", verdict.mode.as_str());
            let ruling = [policy, mode, ("decision", verdict.ruling().as_str())];
            self.decisions.get_or_create(&labels(ruling)).inc();
            self.evaluation_time
                .get_or_create(&labels([policy]))
                .observe(verdict.elapsed.as_secs_f64());
            for (event, times) in verdict.counters.iter().filter(|(event, _)| is_label_value(event))
            {
                self.events.add(labels([policy, ("event", event)]), (*times).into());
            }
            for finding in told(verdict) {
                let severity =
                    if finding.severity == Severity::Error { "error" } else { "warning" };
                let series = |code| labels([policy, mode, ("severity", severity), ("code", code)]);
                let code = finding.code.as_ref().map_or("none", Code::as_str);
                if !(is_label_value(code) && self.findings.add(series(code), 1)) {
                    self.findings.family.get_or_create(&series("other")).inc();
                }
            }
        }
    }

    pub fn count_context_call(&self, operation: &str, kind: &str, succeeded: bool, time: Duration) {
        let operation = ("operation", operation);
        self.context_calls
            .get_or_create(&labels([operation, ("kind", kind), ("result", result(succeeded))]))
            .inc();
        self.context_time.get_or_create(&labels([operation])).observe(time.as_secs_f64());
    }

    pub fn count_refusal(&self, reason: &str) {
        self.refusals.get_or_create(&labels([("reason", reason)])).inc();
    }

    pub fn count_overload(&self, cause: &str) {
        self.overloads.get_or_create(&labels([("cause", cause)])).inc();
    }

    pub fn count_reload(&self, file: &str, succeeded: bool) {
        self.reloads.get_or_create(&labels([("file", file), ("result", result(succeeded))])).inc();
        self.set_stale(file, !succeeded);
    }

    pub fn set_stale(&self, file: &str, is_stale: bool) {
        self.stale.get_or_create(&labels([("file", file)])).set(is_stale.into());
    }

    /// All metrics, with the gauges set that are read only when asked for.
    pub fn refreshed(
        &self,
        watches: impl Iterator<Item = WatchState>,
        in_flight: usize,
    ) -> &Registry {
        self.watch_up.clear();
        for watch in watches {
            self.watch_up
                .get_or_create(&labels([("kind", &watch.kind)]))
                .set(watch.trouble.is_none().into());
        }
        self.in_flight.set(in_flight as i64);
        &self.registry
    }
}

#[cfg(test)]
mod tests {
    use prometheus_client::encoding::text::encode;
    use serde_json::json;

    use super::*;
    use crate::admission::Verdict;

    #[test]
    fn codes_that_a_module_makes_up_are_counted_within_a_bound() {
        let finding =
            |code: String| json!({"severity": "warning", "path": "", "problem": "", "code": code});
        let codes = (0..300).map(|number| format!("c{number}")).chain(["a\"\n".into()]);
        let findings = serde_json::from_value(codes.map(finding).collect()).unwrap();
        let (metrics, mut text) = (Metrics::new(), String::new());
        metrics
            .count_outcome(&Outcome { verdicts: vec![Verdict { findings, ..Verdict::default() }] });
        encode(&mut text, &metrics.registry).unwrap();
        assert_eq!(text.matches("slicegate_findings_total").count(), MAX_SERIES + 1);
        assert!(text.contains("code=\"other\"} 45\n"), "{text}");
    }
}
