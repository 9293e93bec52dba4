//! 144 static pools, the most that one Slice can span, each with a Slice of its own. Fails if a pass
//! with nothing to do writes anything, or calls GKE more than twice.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cluster/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use serde_json::json;
use slicegate_harness::{Cluster, eventually, run};
use support::{Rig, install_jobset_crd};

const POOLS: usize = 144;
const WORKLOADS: usize = 12;
/// With `GC_INTERVAL` no longer than this, every pass lists the pools, which is the worst case.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const QUIET: Duration = Duration::from_secs(10);

/// The API server's own count of the writes to all that the provisioner may write.
fn writes(cluster: &Cluster) -> u64 {
    let has = |line: &str, label: &str, values: &[&str]| {
        values.iter().any(|it| line.contains(&format!(",{label}=\"{it}\"")))
    };
    let metrics = run(cluster.kubectl().args(["get", "--raw", "/metrics"]));
    let counters = metrics.lines().filter(|line| {
        line.starts_with("apiserver_request_total")
            && has(line, "verb", &["POST", "PUT", "PATCH", "DELETE"])
            && has(line, "resource", &["slices", "jobsets", "events"])
    });
    counters.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

fn main() {
    println!("{} build", if cfg!(debug_assertions) { "debug" } else { "release" });
    let cluster = Cluster::shared();
    install_jobset_crd(cluster);
    let rig = Rig::with_slices(cluster, json!({"STATIC_NODEPOOL_CREATE_CONCURRENCY": 16}));
    let provisioner = rig.start(&[("GC_INTERVAL", "1ms")]);
    let names: Vec<_> = (1..=POOLS).map(|number| format!("cube-{number:04}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();

    let start = Instant::now();
    rig.declare("cube", &format!("1-{POOLS}"));
    rig.wait_for_pools(&names);
    println!("{POOLS} pools made: {:.1?}", start.elapsed());
    let start = Instant::now();
    for (index, partitions) in names.chunks(POOLS / WORKLOADS).enumerate() {
        cluster.create(&rig.slice_jobset(&format!("train-{index:02}"), "sync", partitions));
    }
    let slices =
        eventually("the Slices are made", || Some(rig.slices()).filter(|all| all.len() == POOLS));
    println!("{POOLS} Slices made: {:.1?}", start.elapsed());
    slices.iter().for_each(|slice| rig.set_slice_state(slice, "ACTIVE"));
    eventually("all are resumed", || rig.events("JobSetUnsuspended", "").len() == WORKLOADS);
    rig.settle();

    let before = writes(cluster);
    assert!(before >= POOLS as u64, "the count misses the creation of the Slices");
    let (start, calls) = (Instant::now(), rig.gke.state().requests);
    std::thread::sleep(QUIET);
    let calls = rig.gke.state().requests - calls;
    // Each loop sleeps between its passes, so this many have had time to begin.
    let passes = start.elapsed().div_duration_f64(POLL_INTERVAL).ceil() as usize;
    let writes = writes(cluster) - before;
    let mebibytes = provisioner.rss() as f64 / f64::from(1 << 20);
    println!(
        "{QUIET:?} with nothing to do, at most {passes} passes: {calls} calls to GKE, {writes} writes, \
         {mebibytes:.1} MiB resident"
    );
    assert!(writes == 0 && (1..=2 * passes).contains(&calls));
    assert_eq!((rig.gke.state().calls.len(), rig.gke.replies("POST", 200)), (POOLS, POOLS));
}
