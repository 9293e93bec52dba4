//! Our own CPU time for the last pod of a very large slice.

use slicegate_harness::{Cluster, ray};

use crate::Run;
use crate::samples::{Samples, table};
use crate::servers::Contender;
use crate::workload::{Exchange, Pods, ray_namespace, workers};

pub fn measure(run: &Run) -> String {
    let (cluster, hosts) = (Cluster::shared(), run.size(2304, 64));
    let namespace = ray_namespace(cluster, "large");
    let [mut unindexed, indexed] =
        [Pods::Unindexed, Pods::Indexed].map(|kind| workers(hosts, 1, kind).remove(hosts - 1));
    unindexed["metadata"]["namespace"] = namespace.as_str().into();
    for host in 0..hosts - 1 {
        let mut peer = unindexed.clone();
        peer["metadata"]["labels"]["replicaIndex"] = "tpu-0".into();
        peer["metadata"]["labels"]["slicegate.io/host"] = host.to_string().into();
        peer["spec"]["hostname"] = format!("tpu-0-{host}").into();
        cluster.create(&peer);
    }
    let last_of_its_slice = |pod| {
        Exchange::new(cluster, pod, |pod| {
            let hosts = ray::env(pod, "TPU_WORKER_HOSTNAMES").map(|names| names.split(',').count());
            hosts == Some(ray::slot(pod).1 + 1)
        })
    };
    let mut entries = [
        (format!("{hosts} hosts, without index labels"), last_of_its_slice(&unindexed), 50),
        (format!("{hosts} hosts, with index labels"), last_of_its_slice(&indexed), 400),
        ("4 hosts, with index labels".into(), Exchange::worker(cluster), 1000),
    ]
    .map(|(name, exchange, requests)| (name, exchange, run.size(requests, 3), Samples::default()));

    let server = Contender::Slicegate.start_pinned(cluster.kubeconfig(), "tpu-pod");
    // The first requests go to the API server, while the namespace loads.
    let (_, exchange, requests, _) = &entries[0];
    (0..*requests).for_each(|_| _ = server.ask("tpu-pod", exchange));
    for _ in run.rounds() {
        for (_, exchange, requests, milliseconds) in &mut entries {
            let before = server.cpu_seconds();
            (0..*requests).for_each(|_| _ = server.ask("tpu-pod", exchange));
            milliseconds.push((server.cpu_seconds() - before) * 1000.0 / f64::from(*requests));
        }
    }
    let rows = entries.map(|(name, exchange, _, milliseconds)| {
        [
            name,
            milliseconds.to_string(),
            format!("{:.1}", server.ask("tpu-pod", &exchange).len() as f64 / 1024.0),
        ]
    });
    cluster.pods(&namespace).delete_all();
    table(["Last pod of", "CPU, ms", "Answer, KiB"], rows)
}
