//! The least change that makes a registration take the pods that it misses.

use serde_json::{Value, json};
use slicegate_k8s::labels::matches;
use slicegate_kit::object::items;
use slicegate_tpu::keys::RAY_CLUSTER;

use super::entry::{Miss, NAMESPACE_NAME, Webhook};
use crate::cause::{Advice, Cause};
use crate::codes::WEBHOOK_MISSES_PODS;
use crate::kubectl::Kubectl;
use crate::snapshot::{Pod, helm_release, text};
use crate::text::count;

pub(super) fn cause<'a>(
    webhook: &Webhook,
    miss: Miss,
    pods: &[&'a Pod],
    kubectl: &Kubectl,
) -> Cause<'a> {
    let (field, advice) = match miss {
        Miss::Rules => ("rules", rules(webhook, kubectl)),
        Miss::ObjectSelector => ("objectSelector", object_selector(webhook, pods, kubectl)),
        Miss::NamespaceSelector => {
            ("namespaceSelector", namespace_selector(webhook, &pods[0].namespace, kubectl))
        }
    };
    let message = format!(
        "Webhook {} of {} misses {}, by its {field} {}.",
        webhook.spec["name"],
        webhook.resource,
        count(pods.len(), "pod"),
        webhook.spec[field]
    );
    Cause::new(WEBHOOK_MISSES_PODS, pods, message, advice)
}

/// A patch, or for an object that Helm owns the value to change: a patch would fail its next upgrade.
fn change(webhook: &Webhook, what: &str, field: &str, value: Value, kubectl: &Kubectl) -> Advice {
    match (helm_release(webhook.configuration), webhook.policy()) {
        (Some(release), Some(policy)) => {
            format!("{what}. {release} owns the registration: set its value policies.{policy}.{field} to {value} and upgrade.").into()
        }
        (Some(release), None) => {
            format!("{what}. {release} owns the registration: make its chart write the {field} {value} and upgrade.").into()
        }
        (None, _) => Advice::run(
            format!("{what}. Make the same change where the webhook is installed from."),
            webhook.patch(webhook.edit(field, value), kubectl),
        ),
    }
}

fn rules(webhook: &Webhook, kubectl: &Kubectl) -> Advice {
    let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]});
    let rules = items(&webhook.spec["rules"]).iter().cloned().chain([rule]);
    change(webhook, "Add a rule for new pods", "rules", rules.collect(), kubectl)
}

/// A selector's demands, each as an expression.
fn demands(selector: &Value) -> Vec<Value> {
    let labels = selector["matchLabels"].as_object().into_iter().flatten();
    let equalities =
        labels.map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]}));
    equalities.chain(items(&selector["matchExpressions"]).iter().cloned()).collect()
}

fn of_demands(demands: impl IntoIterator<Item = Value>) -> Value {
    json!({"matchExpressions": Value::from_iter(demands)})
}

fn is_exemption(demand: &Value) -> bool {
    matches!(text(&demand["operator"]), "NotIn" | "DoesNotExist")
}

fn object_selector(webhook: &Webhook, pods: &[&Pod], kubectl: &Kubectl) -> Advice {
    let is_met = |demand: &Value| {
        let selector = of_demands([demand.clone()]);
        pods.iter().all(|pod| matches(&selector, &pod.labels))
    };
    let (met, unmet): (Vec<_>, Vec<_>) =
        demands(&webhook.spec["objectSelector"]).into_iter().partition(is_met);
    if let Some(exemption) = unmet.iter().find(|demand| is_exemption(demand)) {
        return format!(
            "The label {} exempts the pods. If that is not meant, take it out of their template.",
            exemption["key"]
        )
        .into();
    }
    let value =
        of_demands(met.into_iter().chain([json!({"key": RAY_CLUSTER, "operator": "Exists"})]));
    let what = "In place of the label that they lack, select on ray.io/cluster, which no template can override";
    change(webhook, what, "objectSelector", value, kubectl)
}

/// No other namespace gains or loses the webhook.
fn namespace_selector(webhook: &Webhook, namespace: &str, kubectl: &Kubectl) -> Advice {
    let demands = demands(&webhook.spec["namespaceSelector"]);
    let is_met = |demand: &Value| webhook.admits(&of_demands([demand.clone()]), namespace);
    if let Some(demand) = demands.iter().find(|it| !is_met(it) && it["key"] != NAMESPACE_NAME) {
        let key = text(&demand["key"]);
        let has_label =
            webhook.namespace_labels(namespace).is_some_and(|labels| labels.contains_key(key));
        if has_label {
            return format!("The label {key:?} of namespace {namespace} keeps it out. If that is not meant, change the label.").into();
        }
        let label = format!("{key}={}", demand["values"][0].as_str().unwrap_or("true"));
        let fix =
            "Give the namespace the label. Whatever else selects on it then applies there too.";
        return Advice::run(
            fix,
            kubectl.command(["label", &format!("namespace/{namespace}"), "--", &label]),
        );
    }
    let mended = demands.into_iter().filter_map(|mut demand| {
        if is_met(&demand) {
            return Some(demand);
        }
        let others = items(&demand["values"]).iter().filter(|name| *name != namespace).cloned();
        let own = (!is_exemption(&demand)).then(|| json!(namespace));
        demand["values"] = others.chain(own).collect();
        // The API server refuses an empty list.
        (!items(&demand["values"]).is_empty()).then_some(demand)
    });
    let what = format!("Unless namespace {namespace} is left out on purpose, let it in");
    change(webhook, &what, "namespaceSelector", of_demands(mended), kubectl)
}
