//! From the start of the process until it is ready, with three policies.

use slicegate_harness::{Cluster, free_port};

use crate::Run;
use crate::samples::{Samples, table};
use crate::servers::Contender::{self, Go, PolicyServer, Slicegate};

pub fn measure(run: &Run) -> String {
    let start = |contender: Contender| contender.start(Cluster::shared().kubeconfig(), free_port());
    let present = [Slicegate, PolicyServer, Go].into_iter().filter(|each| each.is_present());
    // The first start warms whatever cache there is.
    let mut entries: Vec<_> =
        present.map(|each| (start(each).contender, Samples::default())).collect();
    for _ in run.rounds() {
        for (contender, milliseconds) in &mut entries {
            milliseconds.push(start(*contender).time_to_ready.as_secs_f64() * 1000.0);
        }
    }
    table(
        ["Server", "Start to ready, ms"],
        entries.iter().map(|(each, time)| [each.name().into(), time.to_string()]),
    )
}
