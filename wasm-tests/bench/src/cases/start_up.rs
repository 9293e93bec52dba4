//! A new pod: from the start of the process until it is ready, with three policies and no cache.

use slicegate_harness::{Cluster, free_port};

use crate::Run;
use crate::samples::{Samples, table};
use crate::servers::Contender::{Baseline, Go, PlainBuild, PolicyServer, Slicegate};
use crate::workload::Exchange;

pub fn measure(run: &Run) -> String {
    let (cluster, contenders) =
        (Cluster::shared(), [Slicegate, PlainBuild, Baseline, PolicyServer, Go]);
    let exchange = Exchange::worker(cluster);
    let present = contenders.into_iter().filter(|each| each.is_present());
    let mut entries: Vec<_> = present.map(|each| (each, <[Samples; 3]>::default())).collect();
    for _ in run.rounds() {
        for (contender, [milliseconds, cpu, resident]) in &mut entries {
            let server = contender.start(cluster.kubeconfig(), free_port());
            milliseconds.push(server.time_to_ready.as_secs_f64() * 1000.0);
            cpu.push(server.cpu_seconds() * 1000.0);
            server.ask("tpu-pod", &exchange);
            resident.push(server.resident_mib().expect("a running server"));
        }
    }
    let rows = entries.iter().map(|(contender, [time, cpu, resident])| {
        [contender.name().into(), time.to_string(), cpu.to_string(), resident.to_string()]
    });
    table(["Server", "Start to ready, ms", "CPU, ms", "Resident MiB after one pod"], rows)
}
