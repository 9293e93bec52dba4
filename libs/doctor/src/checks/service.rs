//! A pod's hostname resolves only through a headless Service that is named as its subdomain.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use slicegate_k8s::labels::matches;

use crate::case::{Case, START};
use crate::cause::{Advice, Cause};
use crate::codes::NO_MATCHING_SERVICE;
use crate::kubectl::quote;
use crate::slice::LiveSlice;
use crate::snapshot::{Key, Pod, Snapshot, helm_release};
use crate::workload::Workloads;

/// By namespace and subdomain: one workload whose pods have it or will, and whether there are more.
pub(crate) struct Subdomains<'a>(HashMap<(&'a str, &'a str), (Key, bool)>);

impl<'a> Subdomains<'a> {
    pub fn new(snapshot: &'a Snapshot, workloads: &'a Workloads<'a>) -> Self {
        let mut users = HashMap::<_, (Key, bool)>::new();
        let mut note = |namespace: &'a str, name: &'a str, user: &Key| {
            let (first, is_shared) =
                users.entry((namespace, name)).or_insert_with(|| (user.clone(), false));
            *is_shared |= first != user;
        };
        for pod in snapshot.pods.values().filter(|pod| pod.is_live) {
            let Some(name) = &pod.subdomain else { continue };
            // A helper is in no slice, but its owners lead to the workload.
            let owners = pod.owner.iter().flat_map(|owner| snapshot.lineage(owner));
            let named = pod.worker.iter().map(|worker| &worker.workload);
            let user = named.chain(owners.filter(|key| workloads.contains_key(key))).next();
            note(&pod.namespace, name, user.or(pod.owner.as_ref()).unwrap_or(&pod.key()));
        }
        for workload in workloads.values() {
            let services = workload.groups.iter().filter_map(|group| group.model.service.as_ref());
            services.for_each(|service| note(&workload.key.namespace, &service.name, workload.key));
        }
        Self(users)
    }

    fn is_shared(&self, namespace: &str, name: &str) -> bool {
        let users: &HashMap<(&str, &str), _> = &self.0;
        users.get(&(namespace, name)).is_some_and(|(_, is_shared)| *is_shared)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    Absent,
    NotHeadless,
    SelectsOthers,
    HidesUnready,
}

pub(super) fn check<'a>(case: &Case, slice: &LiveSlice<'a>) -> Vec<Cause<'a>> {
    let namespace = &slice.workload.key.namespace;
    if !slice.needs_peers() || !case.snapshot.has_read("Service", namespace) {
        return Vec::new();
    }
    let mut by_subdomain = BTreeMap::<_, Vec<&Pod>>::new();
    for pod in &slice.pods {
        pod.subdomain.iter().for_each(|name| by_subdomain.entry(name).or_default().push(pod));
    }
    let causes = by_subdomain.into_iter().filter_map(|(subdomain, pods)| {
        let service = case.snapshot.get("Service", namespace, subdomain);
        let is_hidden = |spec: &Value| {
            spec["publishNotReadyAddresses"] != true
                && pods.iter().all(|pod| pod.is_running() && pod.status.is_unready)
                && !case.is_within(START, slice.changed())
        };
        let (flaw, cause) = match service.map(|service| &service["spec"]) {
            None => (Flaw::Absent, "no Service has that name"),
            Some(spec) if spec["clusterIP"] != "None" => (Flaw::NotHeadless, "the Service of that name is not headless"),
            Some(spec) if !pods.iter().all(|pod| selects(spec, pod)) => {
                (Flaw::SelectsOthers, "the Service of that name does not select them")
            }
            Some(spec) if is_hidden(spec) => {
                (Flaw::HidesUnready, "the Service of that name hides pods that are not ready, and none is")
            }
            Some(_) => return None,
        };
        let message = format!(
            "The hostnames of slice {} do not resolve: its pods have the subdomain {subdomain:?}, but {cause}.",
            slice.name
        );
        Some(Cause::new(NO_MATCHING_SERVICE, &pods, message, advice(case, slice, subdomain, service, flaw)))
    });
    causes.collect()
}

fn selects(spec: &Value, pod: &Pod) -> bool {
    let selector = spec["selector"].as_object().filter(|selector| !selector.is_empty());
    selector.is_some_and(|selector| matches(&json!({"matchLabels": selector}), &pod.labels))
}

/// There is a command only for a Service that can be nobody else's.
fn advice(
    case: &Case,
    slice: &LiveSlice,
    name: &str,
    existing: Option<&Value>,
    flaw: Flaw,
) -> Advice {
    let (workload, pod) = (slice.workload, slice.pods[0]);
    let Some((key, value)) =
        workload.facts.name_labels.iter().find_map(|key| pod.labels.get_key_value(*key))
    else {
        return "The Service must be headless, publish pods that are not ready, and select these pods.".into();
    };
    let needed = format!("be headless, publish pods that are not ready, and select {key}: {value}");
    if case.subdomains.is_shared(&pod.namespace, name) {
        let fix = "Another workload has that subdomain too. Give the pods of both one label, and let the Service \
                   select that. Or give this workload a subdomain and a Service of its own.";
        return fix.into();
    }
    let Some(existing) = existing else {
        let service = json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"namespace": pod.namespace, "name": name},
            "spec": {"clusterIP": "None", "publishNotReadyAddresses": true, "selector": {key: value}},
        });
        // Unlike `apply`, `create` leaves alone a Service that has appeared since.
        let command = format!(
            "printf %s {} | {}",
            quote(&service.to_string()),
            case.kubectl.command(["create", "-f", "-"])
        );
        return Advice::run("Create the Service. The pods need no restart.", command);
    };
    let selects_only_ours = existing["spec"]["selector"][key] == **value;
    match (helm_release(existing), flaw) {
        (Some(release), _) => format!("{release} owns the Service. Change it there: it must {needed}.").into(),
        (_, Flaw::HidesUnready) if selects_only_ours => {
            let (namespace, service) = (format!("--namespace={}", pod.namespace), format!("service/{name}"));
            let patch = r#"--patch={"spec":{"publishNotReadyAddresses":true}}"#;
            let command = case.kubectl.command(["patch", &namespace, &service, patch]);
            Advice::run("Let the Service publish them. The pods need no restart.", command)
        }
        (_, Flaw::NotHeadless) => {
            format!("Clients may use the Service's address. If none does, make it anew: it must {needed}.").into()
        }
        _ => format!(
            "The Service may be another workload's. If so, give this one another subdomain. If not, change it: it \
             must {needed}."
        )
        .into(),
    }
}
