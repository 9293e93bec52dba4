//! 256 pending Jobs, and a GKE that allows five operations at a time. Prints the time and the
//! provisioner's memory, and fails if a pool is missing, doubled or left behind, or past 100 MiB.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cluster/support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use slicegate_harness::Process;
use support::Rig;

const JOBS: usize = 256;
const MEMORY_LIMIT: u64 = 100 << 20;
const DEADLINE: Duration = Duration::from_secs(900);

/// Waits for `is_done`, and prints the time and the most memory seen.
fn measure(what: &str, provisioner: &Process, is_done: impl Fn() -> bool) {
    let (start, mut peak) = (Instant::now(), 0);
    while !is_done() {
        assert!(start.elapsed() < DEADLINE, "{what}: gave up");
        peak = provisioner.rss().max(peak);
        std::thread::sleep(Duration::from_millis(50));
    }
    let mebibytes = peak as f64 / f64::from(1 << 20);
    println!("{what}: {:.1?}, at most {mebibytes:.1} MiB resident", start.elapsed());
    assert!(peak < MEMORY_LIMIT);
}

fn main() {
    println!("{} build", if cfg!(debug_assertions) { "debug" } else { "release" });
    let rig = Rig::new();
    rig.gke.state().max_operations = Some(5);
    rig.gke.state().operation_time = Duration::from_millis(500);
    let mut jobset = rig.jobset("scale");
    jobset.jobs = JOBS;
    jobset.submit();

    let provisioner = rig.start(&[]);
    measure("256 pools made", &provisioner, || {
        rig.gke.state().pools.values().filter(|pool| pool["status"] == "RUNNING").count() == JOBS
    });
    let made: BTreeSet<_> = rig.gke.state().pools.keys().cloned().collect();
    assert_eq!(made, (0..JOBS).map(|job| jobset.pool(job)).collect());
    assert_eq!((rig.gke.replies("POST", 200), rig.gke.calls("DELETE").len()), (JOBS, 0));
    println!("creations turned away with 429: {}", rig.gke.replies("POST", 429));

    jobset.complete();
    measure("256 pools deleted", &provisioner, || rig.gke.state().pools.is_empty());
    assert_eq!(rig.gke.replies("DELETE", 200), JOBS);
}
