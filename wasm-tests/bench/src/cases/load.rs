//! Throughput, CPU and latency of each server, asked directly.

use slicegate_harness::Cluster;

use crate::Run;
use crate::hey::{self, Load, Measured, PERCENTILES};
use crate::plot::{self, Line};
use crate::samples::{Samples, table};
use crate::servers::Contender::{Baseline, Floor, Go, PolicyServer, Python, Slicegate};
use crate::servers::{Server, VALIDATOR};
use crate::workload::{Exchange, job_set};

struct Entry {
    policy: &'static str,
    server: Server,
    exchange: Exchange,
    saturated: Vec<Measured>,
    paced: Vec<Measured>,
}

impl Entry {
    fn apply(&self, load: &Load) -> Measured {
        hey::apply(load, &self.server, self.policy, &self.exchange)
    }

    fn per_cpu_second(&self) -> Samples {
        self.saturated.iter().map(|round| round.per_cpu_second).collect()
    }

    fn latency(&self, percentile: u8) -> Samples {
        let index = PERCENTILES.iter().position(|each| *each == percentile).expect("a percentile");
        self.paced.iter().map(|round| round.latencies[index]).collect()
    }
}

pub fn measure(run: &Run) -> String {
    let cluster = Cluster::shared();
    let mut entries = Vec::new();
    for (policy, exchange, others) in [
        ("tpu-pod", Exchange::worker(cluster), &[Baseline, PolicyServer, Go][..]),
        ("job-key", Exchange::job(cluster), &[Baseline, PolicyServer, Python]),
        (VALIDATOR, Exchange::of(&job_set(4)), &[Baseline, PolicyServer]),
    ] {
        eprintln!("the review for {policy} has {} bytes", exchange.review.to_string().len());
        for &contender in [Floor, Slicegate].iter().chain(others).filter(|each| each.is_present()) {
            let exchange = match (contender, policy) {
                (Floor, _) => exchange.only_allowed(),
                (Slicegate | PolicyServer, "tpu-pod") => exchange.with_pytorch(),
                _ => exchange.clone(),
            };
            let server = contender.start_pinned(cluster.kubeconfig(), policy);
            entries.push(Entry {
                policy,
                server,
                exchange,
                saturated: Vec::new(),
                paced: Vec::new(),
            });
        }
    }
    let time = run.round_time();
    let (saturating, paced) =
        (Load { connections: 16, rate: 0, time }, Load { connections: 1, rate: 300, time });
    for entry in &entries {
        entry.apply(&Load { time: time / 4, ..saturating });
    }
    for _ in run.rounds() {
        for entry in &mut entries {
            entry.saturated.push(entry.apply(&saturating));
            entry.paced.push(entry.apply(&paced));
        }
    }

    let line = |entry: &Entry| Line {
        policy: entry.policy,
        contender: entry.server.contender,
        milliseconds: PERCENTILES.map(|percentile| entry.latency(percentile).median()),
    };
    let lines: Vec<Line> = entries.iter().map(line).collect();
    let svg = plot::latencies(&format!("latency at {} requests a second", paced.rate), &lines);
    std::fs::write(run.out.join("latency.svg"), svg).expect("the plot is written");

    let row = |entry: &Entry| {
        let is_ours =
            |other: &&Entry| other.policy == entry.policy && other.server.contender == Slicegate;
        let ours = entries.iter().find(is_ours).expect("slicegate runs every policy");
        [
            format!("`{}`", entry.policy),
            entry.server.contender.name().into(),
            entry.saturated.iter().map(|round| round.per_second).collect::<Samples>().to_string(),
            entry.per_cpu_second().to_string(),
            ours.per_cpu_second().over(&entry.per_cpu_second()),
            entry.latency(50).to_string(),
            entry.latency(99).to_string(),
        ]
    };
    table(
        [
            "Policy",
            "Server",
            "Requests a second",
            "Per CPU-second",
            "slicegate against it",
            "p50, ms",
            "p99, ms",
        ],
        entries.iter().map(row),
    )
}
