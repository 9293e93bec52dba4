//! Which rules run on what.

use slicegate_workloads::Workload;
use slicegate_workloads::checks::Report;

use crate::slice::{Slices, Surroundings};
use crate::{
    claims, count, ids, jobs, lws, multislice, names, pathways, placement, queue, service, template,
};

pub fn check(workload: &Workload, around: &Surroundings) -> Report {
    let (mut report, mut all) = (Report::default(), Vec::new());
    let (object, kind) = (workload.object, around.kind);
    for group in &workload.groups {
        report.enter(group);
        if kind == "PathwaysJob" {
            pathways::check_workers(group, &mut report);
            continue;
        }
        let Some(read) = report.take(group.template.tpu()) else { continue };
        let Some(pod) = read else {
            claims::check(group, around, &mut report);
            continue;
        };
        report.has_tpu_group = true;
        let hosts = template::check(object, group, &pod, &mut report);
        let slices = Slices { object, kind, group, pod, hosts };
        if count::are_readable(&slices, &mut report) {
            count::check(&slices, &mut report);
            ids::check(&slices, &mut report);
            placement::check_exclusive(&slices, &mut report);
            queue::check(&slices, &mut report);
            service::check(&slices, around, &mut report);
            if kind == "LeaderWorkerSet" {
                lws::check(&slices, &mut report);
            }
            all.push(slices);
        }
    }
    if report.has_tpu_group {
        report.leave();
        placement::check_apart(&all, around.settings, &mut report);
        multislice::check(workload, &all, &mut report);
        pathways::check_head(workload, &all, &mut report);
        names::check(workload, kind, &mut report);
        jobs::check(workload, kind, &all, &mut report);
    }
    report
}
