//! `numOfHosts` against the topology.

use serde_json::Value;
use slicegate_kit::object::{label, wrong_type};
use slicegate_kit::{Finding, Severity};
use slicegate_tpu::keys::{COMPUTE_CLASS, HOSTS_OVERRIDE, KUEUE_QUEUE};
use slicegate_tpu::{MAX_HOSTS, TpuPod, catalog, count};

use crate::group::Group;
use crate::report::Report;

/// The Go webhook's wording, which people search for.
const MISMATCH: &str = "Number of workers in worker group not equal to specified topology";

/// Gives the hosts in a slice, as well as they are known.
pub fn check(group: &Group, pod: &TpuPod, report: &mut Report) -> u32 {
    let path = group.path.key("numOfHosts");
    let given = report.take(match &group.spec["numOfHosts"] {
        Value::Null => Ok(1),
        given => given.as_i64().ok_or_else(|| wrong_type(&path, given, "a whole number")),
    });
    let needed = report.take(pod.hosts());
    if needed == Some(None) {
        report.add(no_topology(group, pod));
    }
    let plausible =
        given.and_then(|given| u32::try_from(given).ok()).filter(|n| (1..=MAX_HOSTS).contains(n));
    match (given, needed.flatten()) {
        (Some(given), Some(needed)) if given != i64::from(needed) => {
            report
                .add_as(&format!("{given} hosts of {needed}"), mismatch(group, pod, given, needed));
        }
        (Some(given), None) if plausible.is_none() => {
            let problem = format!("{path} is {given}, but a slice has 1 to {MAX_HOSTS} hosts.");
            report
                .add(Finding::error(&path, problem).with_fix("Set it to the hosts in one slice."));
        }
        _ => {}
    }
    check_sub_slice(pod, report);
    needed.flatten().or(plausible).unwrap_or(1)
}

fn mismatch(group: &Group, pod: &TpuPod, given: i64, needed: u32) -> Finding {
    let path = group.path.key("numOfHosts");
    let found = match group.spec["numOfHosts"].is_null() {
        true => "not set, which means 1".into(),
        false => given.to_string(),
    };
    let is_sub_slice = pod.stated_hosts().is_ok_and(|stated| stated.is_some());
    let set_hosts = format!("Set numOfHosts: {needed}");
    let (reason, fix) = match pod.topology() {
        Ok(Some((topology, _))) if !is_sub_slice => {
            let (chips, per_pod) = (count(topology.chips(), "chip"), count(pod.chips(), "chip"));
            let accelerator =
                pod.accelerator().ok().flatten().and_then(|(name, _)| catalog::find(name));
            let fitting = accelerator
                .and_then(|known| known.topology_for(given.try_into().ok()?, pod.chips()));
            let is_odd = accelerator.is_some_and(|known| known.host_sizes_for(&topology).is_err());
            let fix = match fitting {
                Some(fitting) if is_odd => format!(
                    "Use topology {fitting}, or set numOfHosts: {needed} if GKE offers {topology}."
                ),
                Some(fitting) => format!("{set_hosts}, or use topology {fitting}."),
                None => set_hosts + ".",
            };
            (format!("topology {topology} is {chips}, at {per_pod} per pod"), fix)
        }
        _ => (
            format!("its annotation {HOSTS_OVERRIDE} says so"),
            set_hosts + ", or change the annotation.",
        ),
    };
    let name = group.name();
    Finding::error(
        &path,
        format!("{MISMATCH}: {path} is {found}, but group {name:?} needs {needed}: {reason}."),
    )
    .with_fix(fix)
}

fn no_topology(group: &Group, pod: &TpuPod) -> Finding {
    let is_queued =
        [group.resource, group.template()].iter().any(|each| label(each, KUEUE_QUEUE).is_some());
    let source = if !group.template()["spec"]["nodeSelector"][COMPUTE_CLASS].is_null() {
        "the compute class"
    } else if is_queued {
        "the Kueue queue"
    } else if !pod.node_terms().is_empty() {
        "the node affinity"
    } else {
        return pod.missing_topology();
    };
    let fix = format!(
        "It may come from {source}, but a pod that does not name it is denied: add the selector, or the pod annotation {HOSTS_OVERRIDE}."
    );
    Finding { severity: Severity::Warning, ..pod.missing_topology().with_fix(fix) }
}

fn check_sub_slice(pod: &TpuPod, report: &mut Report) {
    let (Ok(Some(hosts)), Ok(Some((topology, _)))) = (pod.stated_hosts(), pod.topology()) else {
        return;
    };
    let chips = pod.chips().saturating_mul(hosts.into());
    if chips > topology.chips() {
        let path = pod.path.join("/metadata/annotations").key(HOSTS_OVERRIDE);
        let problem = format!(
            "{path} is {hosts}, which is {chips} chips, but topology {topology} has only {}.",
            topology.chips()
        );
        report
            .add(Finding::warning(&path, problem).with_fix("Lower it, or use a larger topology."));
    }
}
