//! The headless Service that gives the hosts of a slice their names. The caller may have no right to
//! read it, so a finding quotes nothing of it.

use serde_json::Value;
use slicegate_kit::Code;
use slicegate_kit::context::{Get, List};
use slicegate_kit::names::is_dns_label;
use slicegate_kit::object::label;
use slicegate_workloads::facts::PeerService;
use slicegate_workloads::job;
use slicegate_workloads::program::has_readiness_probe;
use std::cell::LazyCell;
use std::collections::BTreeMap;

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, Surroundings, TpuTemplate};

const CODE: Code = Code::new("peer-service");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

/// Controllers add labels under these, and the template cannot show them.
const ADDED_LABELS: [&str; 6] = [
    "batch.kubernetes.io/",
    "apps.kubernetes.io/",
    "statefulset.kubernetes.io/",
    "jobset.sigs.k8s.io/",
    "leaderworkerset.sigs.k8s.io/",
    "controller-",
];

fn check(subject: &Subject, rulings: &mut Rulings) {
    let around = subject.around;
    let (mut services, is_absence_known) =
        (BTreeMap::new(), LazyCell::new(|| are_services_visible(around)));
    for (slices, _) in subject.multi_host().filter(|_| !subject.workload.runs_elsewhere()) {
        let service = slices.group.service.as_ref().filter(|service| is_dns_label(&service.name));
        let Some(PeerService { name, path, is_made }) = service else { continue };
        let get = || around.context.get(&Get::new("v1", "Service", around.namespace, name));
        let fault = match services.entry(name).or_insert_with(get) {
            Ok(Some(service)) => fault(subject, slices, &service["spec"]),
            Ok(None) if !is_made && *is_absence_known => Some((
                "was not found",
                "Create it, with clusterIP: None, before the workload. If it comes later or from another file, \
                 ignore this.",
            )),
            _ => None,
        };
        if let Some((fault, fix)) = fault {
            let problem = format!(
                "{path} makes the hosts find each other through the Service {name:?}, which {fault}."
            );
            rulings.add(slices.group, CODE.warning(path, problem).with_fix(fix));
        }
    }
}

/// What is wrong with the Service, and the fix.
fn fault(
    subject: &Subject,
    slices: &TpuTemplate,
    service: &Value,
) -> Option<(&'static str, &'static str)> {
    let mut selector = service["selector"].as_object().into_iter().flatten();
    if service["clusterIP"] != "None" {
        Some(("is not headless", "Give it clusterIP: None, or another name."))
    } else if !selector.all(|(key, value)| may_have_label(subject, slices, key, value)) {
        Some(("selects other pods", "Make its selector match the pods' labels."))
    } else if service["publishNotReadyAddresses"] != true
        && has_readiness_probe(slices.pod.object())
    {
        Some((
            "hides a pod until it passes its readiness probe, while it may be waiting for its peers",
            "Give it publishNotReadyAddresses: true.",
        ))
    } else {
        None
    }
}

fn may_have_label(subject: &Subject, slices: &TpuTemplate, key: &str, value: &Value) -> bool {
    let name = &subject.workload.object["metadata"]["name"];
    match label(slices.pod.object(), key) {
        Some(own) => value == own,
        None if subject.workload.kind.name_labels.contains(&key) => name.is_null() || name == value,
        None => {
            slices.group.job.is_some() && job::NAME_LABELS.contains(&key)
                || ADDED_LABELS.iter().any(|prefix| key.starts_with(prefix))
        }
    }
}

/// In a cluster they are. Among files, only if some Service is there: it may be in another.
fn are_services_visible(around: &Surroundings) -> bool {
    if around.has_all_services {
        return true;
    }
    let query = List {
        api_version: "v1".into(),
        kind: "Service".into(),
        namespace: Some(around.namespace.into()),
        field_masks: Some(vec!["metadata".into()]),
        disable_cache: true,
        limit: Some(1),
        ..List::default()
    };
    match around.context.get(&Get::new("v1", "Service", "default", "kubernetes")) {
        Ok(None) => {
            let mut is_any = false;
            let listed =
                around.context.list(&query).and_then(|all| all.for_each(|_: Value| is_any = true));
            listed.is_ok() && is_any
        }
        found => found.is_ok(),
    }
}
