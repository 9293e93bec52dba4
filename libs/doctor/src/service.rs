//! A pod's hostname resolves only through a headless Service that is named as its subdomain.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use slicegate_tpu::keys;

use super::Snapshot;
use super::fault::{Check, Fault, Kubectl, quote};
use super::pod::Pod;
use super::selector::matches;
use super::slice::Slice;

pub(super) fn check(
    snapshot: &Snapshot,
    slices: &[Slice],
    kubectl: &Kubectl,
    notes: &mut Vec<String>,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    for slice in slices.iter().filter(|slice| slice.is_multi_host()) {
        let Some(services) = &snapshot.services else {
            notes.push("No Services were read, so subdomains were not checked.".into());
            break;
        };
        let mut by_subdomain = BTreeMap::<_, Vec<&Pod>>::new();
        for pod in &slice.pods {
            if let Some(subdomain) = &pod.subdomain {
                by_subdomain.entry(subdomain).or_default().push(pod);
            }
        }
        for (subdomain, pods) in by_subdomain {
            let spec = services.get(&(pods[0].namespace.clone(), subdomain.clone()));
            let (cause, fix, verb): (_, _, &[_]) = match spec {
                None => ("no Service has that name", CREATE, &["apply"]),
                Some(spec) if spec["clusterIP"] != "None" => {
                    ("the Service of that name is not headless", REPLACE, &["replace", "--force"])
                }
                Some(spec) if !pods.iter().all(|pod| selects(spec, pod)) => (
                    "the Service of that name does not select them",
                    REPLACE,
                    &["replace", "--force"],
                ),
                Some(_) => continue,
            };
            let message = format!(
                "The hostnames of slice {} do not resolve: its pods have the subdomain \
                 {subdomain:?}, but {cause}.",
                slice.name
            );
            let service = headless_service(subdomain, pods[0]).to_string();
            let command = kubectl.command(verb.iter().chain(&["-f", "-"]));
            let command = format!("printf %s {} | {command}", quote(&service));
            faults
                .push(Fault::new(Check::NoMatchingService, &pods, message).mended_by(fix, command));
        }
    }
    faults
}

const CREATE: &str = "Create the Service. The pods need no restart.";
const REPLACE: &str = "If nothing else uses the Service, replace it. The pods need no restart.";

fn selects(spec: &Value, pod: &Pod) -> bool {
    let selector = spec["selector"].as_object().filter(|selector| !selector.is_empty());
    selector.is_some_and(|selector| matches(&json!({"matchLabels": selector}), &pod.labels))
}

fn headless_service(name: &str, pod: &Pod) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"namespace": pod.namespace, "name": name},
        "spec": {
            "clusterIP": "None",
            "publishNotReadyAddresses": true,
            "selector": {keys::RAY_CLUSTER: pod.cluster},
        },
    })
}
