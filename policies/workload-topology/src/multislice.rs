//! Several slices that work as one.

use serde_json::Value;
use slicegate_kit::object::items;
use slicegate_kit::{FieldPath, Severity};
use slicegate_tpu::env::{NUM_SLICES, SLICE_ID};
use slicegate_tpu::{catalog, count, requests_tpu, unfilled};
use slicegate_workloads::checks::{Literal, Report, literals, shared_value};
use slicegate_workloads::codes::SLICE_COUNT;
use slicegate_workloads::jobset::keys::{COORDINATOR, GLOBAL_INDEX, GLOBAL_REPLICAS};
use slicegate_workloads::lws::Spec;
use slicegate_workloads::{Count, Workload, is_pathways_worker, mentions};

use crate::codes::{BACKOFF_LIMIT, MULTISLICE_UNSUPPORTED, MULTISLICE_VARIABLES};
use crate::slice::Slices;

pub fn check(workload: &Workload, all: &[Slices], report: &mut Report) {
    let total: u64 = all.iter().map(|slices| slices.group.layout().slices).sum();
    for slices in all {
        check_literals(slices, total, report);
    }
    if all.first().is_some_and(|slices| slices.kind == "JobSet") {
        check_references(workload, report);
    }
    // GKE joins a JobSet's Jobs of several hosts. Elsewhere only the variable says that it is meant.
    let is_joined = |slices: &&Slices| {
        !is_pathways_worker(&slices.group.template.pod)
            && (mentions(&slices.group.template.pod, NUM_SLICES)
                || slices.kind == "JobSet" && slices.several_hosts().is_some())
    };
    let joined: Vec<_> = all.iter().filter(is_joined).collect();
    if joined.iter().map(|slices| slices.group.layout().slices).sum::<u64>() > 1 {
        check_support(&joined, report);
    }
}

fn check_literals(slices: &Slices, total: u64, report: &mut Report) {
    let (own, ids) = (slices.group.layout().slices, literals(&slices.pod, SLICE_ID));
    for literal in ids.iter().filter(|_| own > 1 && slices.several_hosts().is_some()) {
        let by = format!("all {own} slices");
        let finding = shared_value(MULTISLICE_VARIABLES, Severity::Warning, literal, &by);
        report.add(finding.with_fix("Take it from the slice's index, with a fieldRef."));
    }
    // A workload of one slice that numbers itself is a part of a larger whole.
    if slices.is_paused() || total == 1 && !ids.is_empty() {
        return;
    }
    let in_group = match slices.kind {
        "LeaderWorkerSet" => own / u64::from(Spec::of(slices.object).replicas.value.max(1)),
        _ => own,
    };
    for Literal { value, path, .. } in literals(&slices.pod, NUM_SLICES) {
        if let Some(placeholder) = unfilled(&path, value) {
            report.add(placeholder);
        } else if !value.parse().is_ok_and(|stated| [total, own, in_group].contains(&stated)) {
            let problem = format!(
                "{path} sets {NUM_SLICES} to {value:?}, but the {} has {}.",
                slices.kind,
                count(total, "slice")
            );
            report.add(
                SLICE_COUNT
                    .warning(&path, problem)
                    .with_fix(format!("Set it to {total}: the workers wait for that many.")),
            );
        }
    }
}

/// Variables that are taken from JobSet's labels.
fn check_references(workload: &Workload, report: &mut Report) {
    let groups = &workload.groups;
    let has_no_tpus = |end: usize| {
        groups[..end]
            .iter()
            .find(|group| group.slices.value > 0 && !requests_tpu(&group.template.pod))
    };
    for (position, group) in groups.iter().enumerate() {
        for (variable, path) in variables(&group.template.pod, &group.template.path) {
            let field = variable["valueFrom"]["fieldRef"]["fieldPath"].as_str().unwrap_or_default();
            let miscount = |name, key, end| {
                has_no_tpus(end).filter(|_| variable["name"] == name && field.contains(key))
            };
            let (fault, fix) = if let Some(other) =
                miscount(NUM_SLICES, GLOBAL_REPLICAS, groups.len())
            {
                (
                    format!(
                        "{GLOBAL_REPLICAS}, which counts {} too, though it has no TPUs",
                        other.title()
                    ),
                    "Use jobset.sigs.k8s.io/replicatedjob-replicas, or group-replicas with a groupName for the TPU jobs.",
                )
            } else if let Some(other) = miscount(SLICE_ID, GLOBAL_INDEX, position) {
                (
                    format!(
                        "{GLOBAL_INDEX}, which counts {} first, though it has no TPUs",
                        other.title()
                    ),
                    "Use jobset.sigs.k8s.io/job-index, or job-group-index with a groupName for the TPU jobs.",
                )
            } else if field.contains(COORDINATOR)
                && workload.object["spec"]["coordinator"].is_null()
            {
                (
                    format!("{COORDINATOR}, which is empty, as spec.coordinator is not set"),
                    "Set spec.coordinator.replicatedJob.",
                )
            } else {
                continue;
            };
            let problem = format!("{path} takes {} from {fault}.", variable["name"]);
            report.add(MULTISLICE_VARIABLES.warning(&path, problem).with_fix(fix));
        }
    }
}

fn variables<'a>(pod: &'a Value, path: &FieldPath) -> Vec<(&'a Value, FieldPath)> {
    let containers = items(&pod["spec"]["containers"]).iter().enumerate();
    let all = containers.flat_map(|(container, spec)| {
        let path = path.join("/spec/containers").index(container).key("env");
        items(&spec["env"]).iter().enumerate().map(move |(index, each)| (each, path.index(index)))
    });
    all.collect()
}

fn check_support(joined: &[&Slices], report: &mut Report) {
    let shape = |slices: &Slices| {
        let (accelerator, topology) =
            (slices.pod.accelerator().ok()??, slices.pod.slice_topology().ok()??);
        Some((format!("{} {}", accelerator.0.escape_debug(), topology.0), topology.1))
    };
    let first = joined.iter().find_map(|slices| shape(slices));
    let unsupported = joined.iter().find_map(|slices| {
        let ((own, path), (first, _)) = (shape(slices)?, first.as_ref()?);
        let why = match slices.hosts {
            _ if own != *first => format!("slices of different shapes: another is {first}"),
            Some(1) => "slices of one host".into(),
            _ if !catalog::has_multislice(slices.pod.accelerator().ok()??.0) => "TPU v3".into(),
            _ => return None,
        };
        let problem = format!("{path} makes slices of {own}, but GKE supports no multislice over {why}.");
        Some(MULTISLICE_UNSUPPORTED.warning(&path, problem).with_fix("If the slices are independent, put each shape in a workload of its own, or ignore this."))
    });
    report.extend(unsupported);
    for slices in joined.iter().filter(|slices| slices.is_job() && slices.several_hosts().is_some())
    {
        let limit = Count::read(slices.group.spec, &slices.group.path, "backoffLimit", 6);
        // JobSet's restart in place demands the greatest limit.
        if limit.value > 0
            && slices.object["spec"]["failurePolicy"]["restartStrategy"] != "InPlaceRestart"
        {
            let problem = format!(
                "{} is {}, so a failed pod comes back alone, while the other slices hang. GKE supports multislice only with 0.",
                limit.path,
                limit.found()
            );
            let fix = "Set backoffLimit: 0, and restart all Jobs with the JobSet's failurePolicy.maxRestarts. If the Jobs are independent, ignore this.";
            report.add(BACKOFF_LIMIT.warning(&limit.path, problem).with_fix(fix));
        }
    }
}
