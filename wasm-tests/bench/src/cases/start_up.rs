//! A new pod: from the start of the process until it is ready, with three policies and no cache.

use slicegate_harness::{Cluster, free_port};

use crate::Run;
use crate::samples::{Samples, table};
use crate::servers::Contender::{Baseline, Go, PlainBuild, PolicyServer, Slicegate};
use crate::usage::memory_mib;
use crate::workload::Exchange;

pub fn measure(run: &Run) -> String {
    let (cluster, contenders) =
        (Cluster::shared(), [Slicegate, PlainBuild, Baseline, PolicyServer, Go]);
    let exchange = Exchange::worker(cluster);
    let present = contenders.into_iter().filter(|each| each.is_present());
    let mut entries: Vec<_> = present.map(|each| (each, <[Samples; 4]>::default())).collect();
    for _ in run.rounds() {
        for (contender, [milliseconds, cpu, resident, own]) in &mut entries {
            let server = contender.start(cluster.kubeconfig(), free_port());
            milliseconds.push(server.time_to_ready.as_secs_f64() * 1000.0);
            cpu.push(server.cpu_seconds() * 1000.0);
            server.ask("tpu-pod", &exchange);
            resident.push(server.resident_mib().expect("a running server"));
            own.push(memory_mib(server.process.id(), "RssAnon").expect("a running server"));
        }
    }
    let rows = entries.iter().map(|(contender, samples)| {
        let [time, cpu, resident, own] = samples.each_ref().map(Samples::to_string);
        [contender.name().into(), time, cpu, resident, own]
    });
    let head =
        ["Server", "Start to ready, ms", "CPU, ms", "Resident MiB", "Of that, not from files"];
    table(head, rows)
}
