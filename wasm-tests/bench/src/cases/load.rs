//! Throughput, CPU and latency of each server, asked directly.

use std::time::Duration;

use slicegate_harness::Cluster;

use crate::Run;
use crate::hey::{self, Load, Measured, PERCENTILES};
use crate::plot::{self, Line};
use crate::samples::{Samples, table};
use crate::servers::Contender::{Floor, Go, PolicyServer, Python, Slicegate};
use crate::servers::Server;
use crate::workload::Exchange;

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

    fn latency(&self, percentile: u8) -> Samples {
        let index = PERCENTILES.iter().position(|each| *each == percentile).expect("a percentile");
        self.paced.iter().map(|round| round.latencies[index]).collect()
    }
}

pub fn measure(run: &Run) -> String {
    let cluster = Cluster::shared();
    let mut entries = Vec::new();
    for (policy, exchange, original) in
        [("tpu-pod", Exchange::worker(cluster), Go), ("job-key", Exchange::job(cluster), Python)]
    {
        eprintln!("the review for {policy} has {} bytes", exchange.review.to_string().len());
        for contender in
            [Floor, Slicegate, PolicyServer, original].into_iter().filter(|each| each.is_present())
        {
            let exchange =
                if contender == Floor { exchange.only_allowed() } else { exchange.clone() };
            let server = contender.start_pinned(cluster.kubeconfig());
            entries.push(Entry {
                policy,
                server,
                exchange,
                saturated: Vec::new(),
                paced: Vec::new(),
            });
        }
    }
    let time = Duration::from_millis(run.size(2000, 200));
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
        let saturated = |figure: fn(&Measured) -> f64| {
            entry.saturated.iter().map(figure).collect::<Samples>().to_string()
        };
        [
            format!("`{}`", entry.policy),
            entry.server.contender.name().into(),
            saturated(|round| round.per_second),
            saturated(|round| round.per_cpu_second),
            entry.latency(50).to_string(),
            entry.latency(99).to_string(),
        ]
    };
    table(
        ["Policy", "Server", "Requests a second", "Per CPU-second", "p50, ms", "p99, ms"],
        entries.iter().map(row),
    )
}
