//! Pathways: a PathwaysJob's workers, and a head's arguments in any kind.

use serde_json::Value;
use slicegate_kit::object::{items, text_in};
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::keys::TOPOLOGY;
use slicegate_tpu::{TpuPod, check_filled_in, count, is_placeholder};
use slicegate_workloads::checks::{self, Report};
use slicegate_workloads::codes::{ACCELERATOR_UNKNOWN, MISSING_FIELD};
use slicegate_workloads::lws::Spec;
use slicegate_workloads::{Group, Template, Workload, is_pathways_worker, pathways_job};

use crate::codes::PATHWAYS_ARGUMENTS;
use crate::slice::Slices;

/// The rules on a template, told in the two fields that a PathwaysJob's template is made from.
pub fn check_workers(group: &Group, report: &mut Report) {
    report.has_tpu_group = true;
    report.take(group.slices.checked());
    let Some(Some(pod)) = report.take(group.template.tpu()) else { return };
    let mut own = Report::default();
    let [machine_type, _] = ["type", "topology"].map(|key| report.take(field(group, key)));
    if own.take(pod.hosts()).flatten().is_some()
        && let Some(machine_type) = machine_type
    {
        match pathways_job::machine(machine_type) {
            Some(_) => checks::hardware(&pod, "", &mut own),
            None => {
                let path = group.path.key("type");
                let problem =
                    format!("{path} is {machine_type:?}, which is not a known machine type.");
                own.add(
                    ACCELERATOR_UNKNOWN
                        .warning(&path, problem)
                        .with_fix("Use one such as ct6e-standard-4t."),
                );
            }
        }
    }
    if field(group, "topology").is_ok() {
        own.into_decision("")
            .findings
            .into_iter()
            .filter(|each| each.severity != Severity::Note)
            .for_each(|finding| report.add(reword(group, &pod, finding)));
    }
}

fn field<'a>(group: &'a Group, key: &str) -> Result<&'a str, Finding> {
    let path = group.path.key(key);
    let text = text_in(group.spec, &group.path, key)?;
    let text = text.ok_or_else(|| MISSING_FIELD.error(&path, format!("{path} is not set.")))?;
    check_filled_in(&path, text).map(|()| text)
}

fn reword(group: &Group, pod: &TpuPod, mut finding: Finding) -> Finding {
    let key = match &finding.path {
        path if *path == pod.selector_path(TOPOLOGY) => "topology",
        _ => "type",
    };
    let path = group.path.key(key);
    finding.problem = finding.problem.replace(&finding.path.to_string(), &path.to_string());
    if let Some(slicegate_kit::Mend::Set { values, .. }) = finding.mend.as_deref_mut() {
        values.iter_mut().for_each(|(field, _)| *field = path.clone());
    }
    if finding.path == pod.first_chips_path() {
        finding.fix =
            Some("Use a machine type whose chips fit the topology, or change the topology.".into());
    }
    Finding { path, ..finding }
}

/// The head is told how many slices there are, and of which shape.
pub fn check_head(workload: &Workload, all: &[Slices], report: &mut Report) {
    let workers: Vec<_> =
        all.iter().filter(|slices| is_pathways_worker(&slices.group.template.pod)).collect();
    let Some(first) = workers.first().filter(|first| !first.is_paused()) else { return };
    let (mut templates, mut heads): (Vec<Template>, u64) =
        (workload.groups.iter().map(|group| group.template.clone()).collect(), 1);
    if first.kind == "LeaderWorkerSet" {
        let spec = Spec::of(workload.object);
        heads = spec.replicas.value.into();
        templates = vec![spec.leader];
    }
    let slices_of = |slices: &&Slices| {
        let pods = u64::from(slices.group.slices.value) * u64::from(slices.group.pods.value);
        Some(pods / u64::from(slices.hosts?))
            .filter(|_| pods.is_multiple_of(slices.hosts.unwrap_or(1).into()))
    };
    let total =
        workers.iter().map(slices_of).sum::<Option<u64>>().map(|total| total / heads.max(1));
    let topology =
        first.pod.slice_topology().ok().flatten().map(|(topology, _)| topology.to_string());
    for (argument, path) in templates.iter().flat_map(arguments) {
        let Some((flag, value)) = argument
            .split_once('=')
            .filter(|(_, value)| !value.contains("$(") && !is_placeholder(value))
        else {
            continue;
        };
        let (workers, right) = match (flag, total, &topology, value.split_once(':')) {
            ("--instance_count", Some(total), ..) if value.parse() != Ok(total) => {
                (format!("make {}", count(total, "slice")), total.to_string())
            }
            ("--instance_type", _, Some(topology), Some((version, stated)))
                if stated != topology =>
            {
                (format!("are on {topology}"), format!("{version}:{topology}"))
            }
            _ => continue,
        };
        let problem = format!("{path} is {argument:?}, but the Pathways workers {workers}.");
        report.add(
            PATHWAYS_ARGUMENTS
                .warning(&path, problem)
                .with_fix(format!("Write {flag}={right}, unless the setup is elastic.")),
        );
    }
}

fn arguments<'a>(template: &'a Template) -> Vec<(&'a str, FieldPath)> {
    let mut found = Vec::new();
    for list in ["containers", "initContainers"] {
        for (container, spec) in items(&template.pod["spec"][list]).iter().enumerate() {
            let path = template.path.key("spec").key(list).index(container).key("args");
            let texts = items(&spec["args"]).iter().map(Value::as_str).enumerate();
            found.extend(texts.filter_map(|(index, text)| Some((text?, path.index(index)))));
        }
    }
    found
}
