//! What `watch` costs on a large cluster, and on one a tenth of its size.

use std::time::{Duration, Instant};

use serde_json::json;
use slicegate_harness::{Cluster, Watch, eventually};

use crate::fleet::{HOSTS, JOBSET, NAMESPACES, OTHER_PODS, TPU_PODS, objects_of};
use crate::samples::{Samples, table};
use crate::workload::create_many;
use crate::{Run, usage};

pub fn measure(run: &Run) -> String {
    let (cluster, largest) = (Cluster::start(), run.size(1250, 10));
    cluster.install_minimal_crd(JOBSET, "JobSet");
    create_many(
        &cluster,
        NAMESPACES,
        |number| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("team-{number}")}}),
    );
    let rows = [0..largest / 10, largest / 10..largest].map(|new| {
        let size = objects_of(0).len();
        create_many(&cluster, new.len() * size, |number| {
            objects_of(new.start + number / size)[number % size]()
        });
        observe(run, &cluster, new.end)
    });
    let head = [
        "TPU nodes",
        "TPU pods",
        "Other pods",
        "CPU to start, s",
        "Peak MiB",
        "Idle, % of a core",
        "A change is seen in, s",
    ];
    table(head, rows)
}

fn observe(run: &Run, cluster: &Cluster, pools: usize) -> [String; 7] {
    let watch = Watch::start(cluster.kubeconfig(), &["--no-events"]);
    let (pid, slices) = (watch.process.id(), (pools * TPU_PODS / HOSTS) as f64);
    while watch.sum("slices", &[]) != slices {
        assert!(watch.process.status().is_none(), "{}", watch.process.log());
        std::thread::sleep(Duration::from_millis(500));
    }
    let (start, rest) = (usage::cpu_seconds(pid), Duration::from_secs(run.size(60, 1)));
    std::thread::sleep(rest);
    let idle = (usage::cpu_seconds(pid) - start) / rest.as_secs_f64();

    let (nodes, mut seconds) = (cluster.objects("v1", "Node", ""), Samples::default());
    for _ in run.rounds() {
        for (chips, lost) in [("0", 1.0), ("4", 0.0)] {
            let changed = Instant::now();
            nodes.patch_status("node-0-0", &json!({"allocatable": {"google.com/tpu": chips}}));
            eventually("the change is seen", || {
                watch.sum("slices", &[("code", "chips-lost")]) == lost
            });
            seconds.push(changed.elapsed().as_secs_f64());
        }
    }
    let peak = usage::memory_mib(pid, "VmHWM").expect("it runs");
    let [nodes, tpu_pods, others] =
        [HOSTS, TPU_PODS, OTHER_PODS].map(|each| (each * pools).to_string());
    [
        nodes,
        tpu_pods,
        others,
        format!("{start:.2}"),
        format!("{peak:.0}"),
        format!("{:.1}", 100.0 * idle),
        seconds.to_string(),
    ]
}
