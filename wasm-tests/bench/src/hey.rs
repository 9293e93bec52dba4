//! Load from `hey`, on a CPU of its own.

use std::process::Command;
use std::time::Duration;

use slicegate_harness::{Process, tool};

use crate::servers::Server;
use crate::usage;
use crate::workload::Exchange;

pub const PERCENTILES: [u8; 7] = [10, 25, 50, 75, 90, 95, 99];

pub struct Load {
    pub connections: u32,
    /// Requests per second on each connection; 0 is as fast as they are answered.
    pub rate: u32,
    pub time: Duration,
}

pub struct Measured {
    pub per_second: f64,
    pub per_cpu_second: f64,
    /// In milliseconds, at each of [`PERCENTILES`].
    pub latencies: [f64; PERCENTILES.len()],
}

/// `hey` sees only the status, so whole answers are sampled beside it.
pub fn apply(load: &Load, server: &Server, policy: &str, exchange: &Exchange) -> Measured {
    let mut hey = Command::new("taskset");
    hey.args(["-c", &usage::two_cpus()[1]]).arg(tool("hey"));
    // Left alone, it sends the address and port as the TLS server name, which is not valid.
    hey.args([
        "-m",
        "POST",
        "-T",
        "application/json",
        "-host",
        "localhost",
        "-disable-compression",
    ]);
    hey.args([
        format!("-c={}", load.connections),
        format!("-q={}", load.rate),
        format!("-z={}ms", load.time.as_millis()),
    ]);
    hey.arg("-D").arg(server.files.write("review.json", exchange.review.to_string()));

    let cpu_before = server.cpu_seconds();
    let hey = Process::spawn(hey.arg(server.url(policy)));
    let mut sampled = 0.0;
    while hey.status().is_none() {
        server.ask(policy, exchange);
        sampled += 1.0;
        std::thread::sleep(Duration::from_millis(200));
    }
    let cpu = server.cpu_seconds() - cpu_before;

    let report = hey.log();
    let number_after = |label: &str| -> Option<f64> {
        let rest = report.lines().find_map(|line| line.trim().strip_prefix(label))?;
        rest.split_whitespace().next()?.parse().ok()
    };
    let statuses =
        report.split_once("Status code distribution:").map(|(_, statuses)| statuses.trim());
    assert!(
        statuses.is_some_and(|statuses| statuses.lines().count() == 1),
        "not all were answered:\n{report}"
    );
    let answered = number_after("[200]").unwrap_or_else(|| panic!("none was answered:\n{report}"));
    Measured {
        per_second: number_after("Requests/sec:").expect("a rate"),
        per_cpu_second: (answered + sampled) / cpu,
        latencies: PERCENTILES
            .map(|share| number_after(&format!("{share}% in")).unwrap_or(f64::NAN) * 1000.0),
    }
}
