//! A pod's hostname resolves only through a headless Service that is named as its subdomain.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use slicegate_k8s::labels::matches;
use slicegate_tpu::keys;
use slicegate_workloads::{jobset, lws};

use crate::case::{Case, START};
use crate::cause::{Advice, Cause};
use crate::codes::NO_MATCHING_SERVICE;
use crate::kubectl::quote;
use crate::slice::Slice;
use crate::snapshot::{Key, Pod, helm_release};

/// The label that all pods of a workload share, in the order of the kinds that wrap each other.
const WORKLOAD_LABELS: [&str; 5] = [
    keys::RAY_CLUSTER,
    jobset::keys::NAME,
    lws::keys::NAME,
    "batch.kubernetes.io/job-name",
    "job-name",
];

pub(super) fn check<'a>(case: &Case, slice: &Slice<'a>) -> Vec<Cause<'a>> {
    let namespace = &slice.workload.key.namespace;
    if !slice.needs_peers() || !case.snapshot.has_read("Service", namespace) {
        return Vec::new();
    }
    let mut by_subdomain = BTreeMap::<_, Vec<&Pod>>::new();
    for (pod, worker) in slice.workers() {
        worker.subdomain.iter().for_each(|name| by_subdomain.entry(name).or_default().push(pod));
    }
    let causes = by_subdomain.into_iter().filter_map(|(subdomain, pods)| {
        let service = case.snapshot.get("Service", namespace, subdomain);
        let is_hidden = |spec: &Value| {
            spec["publishNotReadyAddresses"] != true
                && pods.iter().all(|pod| pod.is_running() && pod.status.is_unready)
                && !case.is_within(START, slice.changed())
        };
        let cause = match service.map(|service| &service["spec"]) {
            None => "no Service has that name",
            Some(spec) if spec["clusterIP"] != "None" => "the Service of that name is not headless",
            Some(spec) if !pods.iter().all(|pod| selects(spec, pod)) => "the Service of that name does not select them",
            Some(spec) if is_hidden(spec) => "the Service of that name hides pods that are not ready, and none is",
            Some(_) => return None,
        };
        let message = format!(
            "The hostnames of slice {} do not resolve: its pods have the subdomain {subdomain:?}, but {cause}.",
            slice.name
        );
        Some(Cause::new(NO_MATCHING_SERVICE, &pods, message, advice(case, subdomain, service, pods[0])))
    });
    causes.collect()
}

fn selects(spec: &Value, pod: &Pod) -> bool {
    let selector = spec["selector"].as_object().filter(|selector| !selector.is_empty());
    selector.is_some_and(|selector| matches(&json!({"matchLabels": selector}), &pod.labels))
}

fn advice(case: &Case, name: &str, existing: Option<&Value>, pod: &Pod) -> Advice {
    const NEEDED: &str = "be headless, publish pods that are not ready, and select these pods";
    let Some((key, value)) = WORKLOAD_LABELS.iter().find_map(|key| pod.labels.get_key_value(*key))
    else {
        return format!("The Service must {NEEDED}.").into();
    };
    let service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"namespace": pod.namespace, "name": name},
        "spec": {"clusterIP": "None", "publishNotReadyAddresses": true, "selector": {key: value}},
    });
    let command = |verb: &[&str]| {
        let command = case.kubectl.command(verb.iter().chain(&["-f", "-"]));
        format!("printf %s {} | {command}", quote(&service.to_string()))
    };
    let Some(existing) = existing else {
        return Advice::run("Create the Service. The pods need no restart.", command(&["apply"]));
    };
    let spec = &existing["spec"];
    let is_stranger = |other: &&Pod| other.is_live && other.labels.get(key) != Some(value);
    let mut strangers = case.snapshot.pods_in(&pod.namespace).filter(is_stranger);
    if let Some(release) = helm_release(existing) {
        format!("{release} owns the Service. Change it there: it must {NEEDED}.").into()
    } else if let Some(other) = strangers.find(|other| selects(spec, other)) {
        format!("The Service also serves pod {}, so leave it. Give this workload another subdomain, or another name.", other.name).into()
    } else if spec["clusterIP"] != "None" {
        format!(
            "Clients may use the Service's address. If none does, make it anew: it must {NEEDED}."
        )
        .into()
    } else {
        Advice {
            fix: "No other pod is behind the Service, so replace it. The pods need no restart."
                .into(),
            command: command(&["replace", "--force"]),
            ends: format!("{}, with its ports and labels.", Key::of(existing)),
        }
    }
}
