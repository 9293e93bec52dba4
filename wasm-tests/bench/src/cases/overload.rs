//! What the server still answers at twice the load that it can carry.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures::future::join_all;
use slicegate_harness::Cluster;

use crate::client::{Connection, on_one_thread, post};
use crate::samples::{Samples, table};
use crate::servers::Contender;
use crate::workload::Exchange;
use crate::{Run, usage};

struct Scene {
    request: Vec<u8>,
    right_answer: String,
    time: Duration,
}

/// Requests a second, and latencies in milliseconds.
#[derive(Default)]
struct Tally {
    per_second: Samples,
    p99: Samples,
}

impl Tally {
    fn add(&mut self, latencies: Vec<f64>, time: Duration) {
        self.per_second.push(latencies.len() as f64 / time.as_secs_f64());
        self.p99.push(Samples::from_iter(latencies).quantile(0.99));
    }
}

pub fn measure(run: &Run) -> String {
    let cluster = Cluster::shared();
    let (server, exchange) = (
        Contender::Slicegate.start_pinned(cluster.kubeconfig(), "tpu-pod"),
        Exchange::worker(cluster),
    );
    let scene = Scene {
        request: post("/mutate", "application/json", &exchange.review.to_string()),
        right_answer: server.ask("tpu-pod", &exchange),
        time: run.round_time(),
    };
    let [mut peak, mut answered, mut refused] = <[Tally; 3]>::default();
    let mut rounds = async || {
        let mut connections =
            join_all((0..run.size(768, 256)).map(|_| Connection::open(server.port))).await;
        for _ in run.rounds() {
            let (carried, _, time) = scene.play(&mut connections[..32], f64::INFINITY).await;
            let twice = 2.0 * carried.len() as f64 / time.as_secs_f64();
            peak.add(carried, time);
            let (carried, shed, time) = scene.play(&mut connections, twice).await;
            answered.add(carried, time);
            refused.add(shed, time);
        }
    };
    usage::on_second_cpu(|| on_one_thread(rounds()));
    let row = |name: &str, tally: &Tally| {
        [
            name.into(),
            tally.per_second.to_string(),
            tally.per_second.over(&peak.per_second),
            tally.p99.to_string(),
        ]
    };
    let rows = [
        row("Answered at the peak", &peak),
        row("Answered at twice that", &answered),
        row("Refused at twice that", &refused),
    ];
    table(["Requests", "A second", "Against the peak", "p99, ms"], rows)
}

impl Scene {
    /// Offers `rate` requests a second. Gives the latencies of those answered and of those refused.
    async fn play(
        &self,
        connections: &mut [Connection],
        rate: f64,
    ) -> (Vec<f64>, Vec<f64>, Duration) {
        let (started, offered) = (Instant::now(), &Cell::new(0.0));
        let client = async |connection: &mut Connection| {
            let mut latencies = Vec::new();
            loop {
                let due =
                    started + Duration::from_secs_f64(offered.replace(offered.get() + 1.0) / rate);
                if due.max(Instant::now()) > started + self.time {
                    return latencies;
                }
                if due > Instant::now() {
                    tokio::time::sleep_until(due.into()).await;
                }
                let sent = Instant::now();
                let (status, answer) = connection.send(&self.request).await;
                assert!(
                    status == 429 || answer == self.right_answer,
                    "a wrong answer: {status} {answer}"
                );
                latencies.push((status, sent.elapsed().as_secs_f64() * 1000.0));
            }
        };
        let all = join_all(connections.iter_mut().map(client)).await.concat();
        let with_status = |wanted| {
            all.iter().filter(|(status, _)| *status == wanted).map(|(_, ms)| *ms).collect()
        };
        (with_status(200), with_status(429), started.elapsed())
    }
}
