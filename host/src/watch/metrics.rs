//! What `/metrics` shows. Each series is worked out from the last report, so it ends with its workload.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use slicegate_doctor::{Report, State};
use slicegate_runtime::Role;

use super::sight::Sight;
use super::tracker::Tracker;

/// The most series of one metric. Those of stuck slices, and of errors, are the last to be left out.
const MAX_SERIES: usize = 10_000;

/// By the values of the labels.
type Series<const N: usize> = BTreeMap<[String; N], f64>;

#[derive(Debug, Default)]
pub(super) struct Figures {
    pub role: Role,
    pub sight: Sight,
    pub written: u64,
    pub unwritten: u64,
    examined: Option<i64>,
    slices: Series<4>,
    stuck_since: Series<2>,
    chips: Series<3>,
    chip_seconds: Series<3>,
    findings: Series<5>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Metrics(Arc<Mutex<Figures>>);

fn add<const N: usize>(series: &mut Series<N>, labels: [&str; N], amount: u64) {
    *series.entry(labels.map(String::from)).or_default() += amount as f64;
}

impl Metrics {
    pub fn figures(&self) -> MutexGuard<'_, Figures> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Figures {
    pub fn show(&mut self, tracker: &Tracker, report: &Report, now: i64) {
        (self.slices, self.stuck_since, self.chips, self.findings) = Default::default();
        self.examined = Some(now);
        for slice in tracker.slices() {
            let (row, cause) = (&slice.row, slice.row.facts.causes.first());
            let code = cause.map_or("", |cause| cause.code.as_str());
            add(&mut self.slices, [&row.namespace, &row.workload, row.state.name(), code], 1);
            if let Some(since) = slice.since.map(|it| it as f64) {
                let known = self.stuck_since.entry([row.namespace.clone(), row.workload.clone()]);
                known.and_modify(|known| *known = known.min(since)).or_insert(since);
            }
            // What a suspended or finished slice still holds is on its way to another.
            let usage = if matches!(row.state, State::Running | State::Stuck) {
                row.state
            } else {
                State::Starting
            };
            let accelerator = row.facts.accelerator.as_deref().unwrap_or_default();
            if row.chips > 0 {
                add(&mut self.chips, [&row.namespace, accelerator, usage.name()], row.chips);
            }
        }
        for pool in report.pools.iter().filter(|_| report.chips.idle.is_some()) {
            let accelerator = pool.accelerator.as_deref().unwrap_or_default();
            add(&mut self.chips, ["", accelerator, "idle"], pool.idle_chips());
        }
        for (faults, severity) in [(&report.findings, "error"), (&report.warnings, "warning")] {
            for fault in faults {
                let [namespace, workload] =
                    [&fault.namespace, &fault.workload].map(|it| it.as_deref().unwrap_or_default());
                let policy = fault.policy.as_deref().unwrap_or("doctor");
                add(
                    &mut self.findings,
                    [namespace, workload, policy, fault.code.as_str(), severity],
                    1,
                );
            }
        }
        let namespaces: BTreeSet<_> =
            tracker.workloads.keys().map(|(namespace, _)| namespace).collect();
        self.chip_seconds
            .retain(|labels, _| namespaces.contains(&labels[0]) || self.chips.contains_key(labels));
        self.spend(0.0);
    }

    /// Counts time in which the chips were used as they are now.
    pub fn spend(&mut self, seconds: f64) {
        for (labels, chips) in &self.chips {
            *self.chip_seconds.entry(labels.clone()).or_default() += chips * seconds;
        }
    }
}

impl Collector for Metrics {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        use MetricType::{Counter, Gauge};

        let (figures, mut page) = (self.figures(), Page { encoder, dropped: 0 });
        let flag = |is: bool| f64::from(u8::from(is));
        let blind =
            figures.sight.kinds.iter().map(|(kind, it)| ([(*kind).into()], flag(it.is_some())));
        page.family(
            "watch_blind",
            "1 while a kind is not seen",
            Gauge,
            ["kind"],
            &blind.collect(),
        )?;
        page.single(
            "watch_leader",
            "1 while this replica writes the Events",
            flag(figures.role == Role::Leader),
        )?;
        let events = [("written", figures.written), ("failed", figures.unwritten)];
        let events = events.map(|(result, count)| ([result.into()], count as f64));
        page.family(
            "watch_events",
            "Attempts to write an Event",
            Counter,
            ["result"],
            &events.into(),
        )?;
        let Some(examined) = figures.examined.filter(|_| figures.role != Role::Follower) else {
            return Ok(());
        };
        page.single(
            "watch_examined_timestamp_seconds",
            "When the cluster was last examined",
            examined as f64,
        )?;
        let of_slices = ["namespace", "workload", "state", "code"];
        page.family(
            "slices",
            "Slices by state, and by the first cause of those that are stuck",
            Gauge,
            of_slices,
            &figures.slices,
        )?;
        let help = "Since when a workload's longest-stuck slice has been stuck";
        page.family(
            "slice_stuck_since_timestamp_seconds",
            help,
            Gauge,
            ["namespace", "workload"],
            &figures.stuck_since,
        )?;
        let of_chips = ["namespace", "accelerator", "use"];
        page.family("chips", "Chips by use", Gauge, of_chips, &figures.chips)?;
        page.family(
            "chip_seconds",
            "Seconds of chips by use",
            Counter,
            of_chips,
            &figures.chip_seconds,
        )?;
        let of_findings = ["namespace", "workload", "policy", "code", "severity"];
        page.family(
            "workload_findings",
            "Findings on live workloads",
            Gauge,
            of_findings,
            &figures.findings,
        )?;
        page.single(
            "watch_dropped_series",
            "Series that are left out, as there are too many",
            page.dropped as f64,
        )
    }
}

struct Page<'a> {
    encoder: DescriptorEncoder<'a>,
    dropped: usize,
}

impl Page<'_> {
    fn single(&mut self, name: &str, help: &str, value: f64) -> fmt::Result {
        let name = format!("slicegate_{name}");
        ConstGauge::new(value).encode(self.encoder.encode_descriptor(
            &name,
            help,
            None,
            MetricType::Gauge,
        )?)
    }

    fn family<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        class: MetricType,
        labels: [&str; N],
        series: &Series<N>,
    ) -> fmt::Result {
        let is_urgent = |values: &[String; N]| {
            labels.iter().zip(values).any(|(label, value)| {
                matches!(
                    (*label, value.as_str()),
                    ("state" | "use", "stuck") | ("severity", "error")
                )
            })
        };
        let mut series: Vec<_> = series.iter().collect();
        series.sort_by_key(|(values, _)| !is_urgent(values));
        self.dropped += series.len().saturating_sub(MAX_SERIES);
        let name = format!("slicegate_{name}");
        let mut family = self.encoder.encode_descriptor(&name, help, None, class)?;
        for (values, value) in series.into_iter().take(MAX_SERIES) {
            let pairs: Vec<_> = labels.into_iter().zip(values.iter().map(String::as_str)).collect();
            match class {
                MetricType::Counter => {
                    ConstCounter::new(*value).encode(family.encode_family(&pairs)?)?
                }
                _ => ConstGauge::new(*value).encode(family.encode_family(&pairs)?)?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use prometheus_client::registry::Registry;

    use super::*;

    #[test]
    fn past_the_limit_stuck_slices_stay_and_the_rest_is_counted() {
        let (metrics, mut registry, mut text) =
            (Metrics::default(), Registry::default(), String::new());
        metrics.figures().examined = Some(1);
        for number in 0..MAX_SERIES + 1 {
            add(&mut metrics.figures().slices, ["a", &number.to_string(), "running", ""], 1);
        }
        add(&mut metrics.figures().slices, ["z", "a\"b\n", "stuck", "no-room"], 2);
        registry.register_collector(Box::new(metrics));
        prometheus_client::encoding::text::encode(&mut text, &registry).unwrap();
        assert_eq!(text.matches("\nslicegate_slices{").count(), MAX_SERIES);
        assert!(
            text.contains(r#"{namespace="z",workload="a\"b\n",state="stuck",code="no-room"} 2"#)
        );
        assert!(text.contains("\nslicegate_watch_dropped_series 2"));
    }
}
