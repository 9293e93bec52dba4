//! Whether each worker of a slice gets an ID of its own, and can reach the others.

use slicegate_kit::object::{items, non_empty};
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::env::WORKER_ID;
use slicegate_tpu::names::HOSTNAMES_VARIABLE;
use slicegate_workloads::checks::{Report, literals, shared_value};
use slicegate_workloads::codes::FIXED_WORKER_ID;
use slicegate_workloads::{IdSource, is_pathways_worker, jobset, mentions};

use crate::codes::{DNS_POLICY, NO_WORKER_IDS, START_ORDER};
use crate::slice::Slices;

pub fn check(slices: &Slices, report: &mut Report) {
    let Some(hosts) = slices.several_hosts() else { return };
    let group = slices.group;
    if group.ids == IdSource::User
        && !slices.is_self_managed()
        && !is_pathways_worker(&group.template.pod)
    {
        report.extend(no_ids(slices, hosts));
    }
    // LeaderWorkerSet has a rule of its own, and a pod may have any ID.
    if group.ids != IdSource::LeaderWorkerSet && slices.kind != "Pod" {
        for literal in literals(&slices.pod, WORKER_ID) {
            let by = format!("all {hosts} hosts of a slice");
            let finding = shared_value(FIXED_WORKER_ID, Severity::Warning, &literal, &by);
            report.add(match group.ids {
                IdSource::Gke => finding,
                _ => finding.with_fix("Take it from the pod's index, with a fieldRef."),
            });
        }
    }
    for template in [Some(&group.template), group.leader.as_ref()].into_iter().flatten() {
        let spec = &template.pod["spec"];
        // "None" leaves it to the pod's own dnsConfig.
        let resolves =
            matches!(spec["dnsPolicy"].as_str(), Some("ClusterFirstWithHostNet" | "None"));
        if spec["hostNetwork"] == true && !resolves {
            let path = template.path.join("/spec/hostNetwork");
            let problem = format!(
                "{path} is true, so the pods use the node's DNS, which does not know the names of their peers."
            );
            report.add(
                DNS_POLICY
                    .warning(&path, problem)
                    .with_fix("Set dnsPolicy: ClusterFirstWithHostNet."),
            );
        }
    }
    if slices.kind == "StatefulSet"
        && group.spec["podManagementPolicy"] != "Parallel"
        && has_readiness_probe(&group.template.pod)
    {
        let path = group.path.key("podManagementPolicy");
        let problem = format!(
            "{path} is OrderedReady, so the other hosts are made only once the first passes its readiness probe, while it may be waiting for them."
        );
        report.add(
            START_ORDER.warning(&path, problem).with_fix("Set podManagementPolicy: Parallel."),
        );
    }
}

pub fn has_readiness_probe(pod: &serde_json::Value) -> bool {
    items(&pod["spec"]["containers"]).iter().any(|container| !container["readinessProbe"].is_null())
}

fn no_ids(slices: &Slices, hosts: u32) -> Option<Finding> {
    let (group, pod) = (slices.group, &slices.group.template);
    let lack = format!("the {hosts} hosts of a slice no {WORKER_ID} and no {HOSTNAMES_VARIABLE}");
    let warn = |path: FieldPath, state: &str, fix: &str| {
        let problem = format!("{path} is {state}, so GKE gives {lack}.");
        Some(NO_WORKER_IDS.warning(&path, problem).with_fix(fix))
    };
    let (mode, subdomain) = (group.path.key("completionMode"), pod.path.join("/spec/subdomain"));
    let has_subdomain = non_empty(&pod.pod["spec"]["subdomain"]).is_some();
    match slices.kind {
        "JobSet" if !jobset::is_indexed(group.spec) => {
            warn(mode, "NonIndexed", "Remove it, or set it to Indexed.")
        }
        "JobSet" => warn(
            FieldPath::new("/spec/network/enableDNSHostnames"),
            "false, and the pods have no subdomain of their own",
            "Remove it, or give the pods a subdomain and a headless Service of that name.",
        ),
        "Job" | "CronJob" if group.spec["completionMode"] != "Indexed" => warn(
            mode,
            "not Indexed",
            match has_subdomain {
                true => "Set completionMode: Indexed.",
                false => {
                    "Set completionMode: Indexed, and give the pods a subdomain and a headless Service of that name."
                }
            },
        ),
        "Job" | "CronJob" => warn(
            subdomain,
            "not set",
            "Set it, and add a headless Service of that name that selects the Job's pods.",
        ),
        // A TrainJob's JobSet gets the warning.
        "TrainJob" => None,
        _ if mentions(&pod.pod, WORKER_ID) => None,
        kind => {
            let path = slices.pod.container_path(&slices.pod.containers[0]).key("env");
            let problem = format!(
                "{path} does not set {WORKER_ID}, and in a {kind} nothing else tells the {hosts} hosts of a slice apart."
            );
            let fix = format!(
                "Set it and {HOSTNAMES_VARIABLE}, or use a JobSet or a LeaderWorkerSet. If each pod works alone, ignore this."
            );
            Some(NO_WORKER_IDS.warning(&path, problem).with_fix(fix))
        }
    }
}
