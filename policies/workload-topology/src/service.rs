//! The headless Service that gives the hosts of a slice their names.

use serde_json::Value;
use slicegate_kit::context::{Get, List};
use slicegate_kit::names::is_dns_label;
use slicegate_kit::object::{label, non_empty};
use slicegate_kit::{FieldPath, Finding};
use slicegate_workloads::checks::Report;
use slicegate_workloads::{job, jobset, lws};

use crate::codes::PEER_SERVICE;
use crate::ids::has_readiness_probe;
use crate::slice::{Slices, Surroundings};

/// Controllers add labels under these, and the template cannot show them.
const ADDED_LABELS: [&str; 6] = [
    "batch.kubernetes.io/",
    "apps.kubernetes.io/",
    "statefulset.kubernetes.io/",
    "jobset.sigs.k8s.io/",
    "leaderworkerset.sigs.k8s.io/",
    "controller-",
];

struct Subdomain<'a> {
    name: &'a str,
    path: FieldPath,
    /// The controller makes the Service if there is none, and leaves one that exists as it is.
    is_made: bool,
}

pub fn check(slices: &Slices, around: &Surroundings, report: &mut Report) {
    let is_elsewhere = slices.object["spec"]["managedBy"] == "kueue.x-k8s.io/multikueue";
    let Some(Subdomain { name, path, is_made }) = subdomain(slices) else { return };
    if slices.several_hosts().is_none() || is_elsewhere || !is_dns_label(name) {
        return;
    }
    let (fault, fix) = match around.context.get(&Get::new("v1", "Service", around.namespace, name)) {
        Ok(Some(service)) => match fault(slices, &service["spec"]) {
            Some(fault) => fault,
            None => return,
        },
        Ok(None) if !is_made && are_services_visible(around) => (
            "was not found".into(),
            "Create it, with clusterIP: None, before the workload. If it comes later or from another file, ignore this.".into(),
        ),
        _ => return,
    };
    let problem = format!(
        "{path} makes the hosts find each other through the Service {name:?}, which {fault}."
    );
    report.add(warning(&path, problem, fix));
}

fn warning(path: &FieldPath, problem: String, fix: String) -> Finding {
    PEER_SERVICE.warning(path, problem).with_fix(fix)
}

fn subdomain<'a>(slices: &'a Slices) -> Option<Subdomain<'a>> {
    let (object, template) = (slices.object, &slices.group.template);
    let at = |pointer: &str, is_made| {
        Some(Subdomain {
            name: non_empty(object.pointer(pointer)?)?,
            path: FieldPath::new(pointer),
            is_made,
        })
    };
    match slices.kind {
        "JobSet" if jobset::has_dns_hostnames(object) => {
            at("/spec/network/subdomain", true).or_else(|| at("/metadata/name", true))
        }
        "LeaderWorkerSet" if lws::Spec::of(object).has_unique_subdomains() => None,
        "LeaderWorkerSet" => at("/metadata/name", true),
        "StatefulSet" => at("/spec/serviceName", false),
        "TrainJob" => None,
        _ => at(template.path.join("/spec/subdomain").pointer(), false),
    }
}

/// What is wrong with the Service, and the fix.
fn fault(slices: &Slices, service: &Value) -> Option<(String, String)> {
    let pod = &slices.group.template.pod;
    if service["clusterIP"] != "None" {
        return Some((
            "is not headless".into(),
            "Give it clusterIP: None, or another name.".into(),
        ));
    }
    let mut selector = service["selector"].as_object().into_iter().flatten();
    if let Some((key, value)) = selector.find(|(key, value)| !may_have_label(slices, key, value)) {
        let fault = format!(
            "selects other pods: these do not have the label {key:?} with the value {value}"
        );
        return Some((fault, "Make its selector match the pods.".into()));
    }
    (service["publishNotReadyAddresses"] != true && has_readiness_probe(pod)).then(|| {
        let fault = "hides a pod until it passes its readiness probe, while it may be waiting for its peers";
        (fault.into(), "Give it publishNotReadyAddresses: true.".into())
    })
}

fn may_have_label(slices: &Slices, key: &str, value: &Value) -> bool {
    let name = &slices.object["metadata"]["name"];
    let is_job_name = job::NAME_LABELS.contains(&key);
    match slices.kind {
        _ if let Some(own) = label(&slices.group.template.pod, key) => value == own,
        "Job" if is_job_name => name.is_null() || name == value,
        "JobSet" if key == jobset::keys::NAME => name.is_null() || name == value,
        "LeaderWorkerSet" if key == lws::keys::NAME => name == value,
        _ => {
            is_job_name && slices.is_job()
                || ADDED_LABELS.iter().any(|prefix| key.starts_with(prefix))
        }
    }
}

/// In a cluster they are. Among files, only if some Service is there: it may be in another.
fn are_services_visible(around: &Surroundings) -> bool {
    let of_cluster = around.context.get(&Get::new("v1", "Service", "default", "kubernetes"));
    let query = List {
        api_version: "v1".into(),
        kind: "Service".into(),
        namespace: Some(around.namespace.into()),
        field_masks: Some(vec!["metadata".into()]),
        disable_cache: true,
        ..List::default()
    };
    let mut is_any = false;
    match of_cluster {
        Ok(None) => {
            around
                .context
                .list(&query)
                .and_then(|all| all.for_each(|_: serde::de::IgnoredAny| is_any = true))
                .is_ok()
                && is_any
        }
        found => found.is_ok(),
    }
}
