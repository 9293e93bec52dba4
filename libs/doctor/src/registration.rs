//! Whether the API server would call the TPU webhook for the next pod.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use slicegate_kit::object::{annotation, items};

use super::fault::{Check, Fault, Kubectl};
use super::pod::Pod;
use super::{Options, Snapshot, authority, count};
use crate::selector::{matches, may_match};

/// Found in the names that slicegate's chart, the Go webhook's and Kubewarden give.
const NAME_HINTS: [&str; 4] = ["slicegate", "tpu-webhook", "tpu-pod", "kuberay-tpu"];
const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// One entry of a webhook configuration.
struct Webhook<'a> {
    configuration: &'a Value,
    /// `<kind>/<name>`, as kubectl takes it.
    resource: String,
    index: usize,
    spec: &'a Value,
}

/// Why a webhook is not called, from the farthest miss to the nearest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    Rules,
    ObjectSelector,
    NamespaceSelector,
}

pub(super) fn check(
    snapshot: &Snapshot,
    pods: &[&Pod],
    options: &Options,
    builtins: &[&str],
    kubectl: &Kubectl,
    notes: &mut Vec<String>,
) -> Vec<Fault> {
    let Some(registrations) = &snapshot.registrations else { return Vec::new() };
    let all = registrations.iter().flat_map(|((kind, name), configuration)| {
        items(&configuration["webhooks"]).iter().enumerate().map(move |(index, spec)| {
            let resource = format!("{}/{name}", kind.to_lowercase());
            Webhook { configuration, resource, index, spec }
        })
    });
    let webhooks: Vec<_> = all.filter(|webhook| webhook.is_ours(&options.webhooks)).collect();
    let mut faults = Vec::new();
    for siblings in webhooks.chunk_by(|a, b| a.resource == b.resource) {
        faults.extend(distrusted(snapshot, siblings, pods, options, kubectl));
    }

    let mutators: Vec<_> =
        webhooks.iter().filter(|webhook| webhook.may_serve_pods(builtins)).collect();
    let mut missed = BTreeMap::<_, Vec<&Pod>>::new();
    for pod in pods {
        let misses = mutators.iter().enumerate().map(|(index, webhook)| {
            Some((webhook.is_for_ray(), webhook.miss(snapshot, pod)?, index))
        });
        if let Some(nearest) =
            misses.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max())
        {
            missed.entry(nearest).or_default().push(pod);
        }
    }
    let missed = missed.into_iter();
    faults
        .extend(missed.map(|((_, miss, index), pods)| mutators[index].fault(miss, &pods, kubectl)));
    for name in &options.webhooks {
        if registrations.keys().all(|(_, known)| known != name) {
            notes.push(format!("No webhook configuration is named {name:?}."));
        }
    }
    if mutators.is_empty() && !pods.is_empty() {
        notes.push(
            "No registration of a TPU webhook was recognised, so new pods may go untouched. If \
             there is one, name it with --webhook."
                .into(),
        );
    }
    faults
}

/// One fault for the webhooks of a configuration, which mostly share their authority.
fn distrusted(
    snapshot: &Snapshot,
    webhooks: &[Webhook],
    pods: &[&Pod],
    options: &Options,
    kubectl: &Kubectl,
) -> Option<Fault> {
    let problem =
        |webhook: &Webhook| authority::problem(&webhook.spec["clientConfig"], options.now);
    let broken: Vec<_> = webhooks.iter().filter(|webhook| problem(webhook).is_some()).collect();
    let first = broken.first()?;
    let (check, cause) = problem(first)?;
    let is_hit = |pod: &&Pod| broken.iter().any(|webhook| webhook.miss(snapshot, pod).is_none());
    let pods: Vec<_> = pods.iter().copied().filter(is_hit).collect();
    let effect = match first.spec["failurePolicy"] == "Ignore" {
        true => "new objects pass untouched",
        false => "new objects are refused",
    };
    let message = format!("The CA bundle of {} {cause}, so {effect}.", first.resource);
    let fault = Fault::new(check, &pods, message);

    let certificate = annotation(first.configuration, "cert-manager.io/inject-ca-from");
    if let Some((namespace, name)) = certificate.and_then(|text| text.split_once('/')) {
        let words = ["renew", &format!("--namespace={namespace}"), "--", name];
        let fix = "See that cert-manager and its CA injector run, and renew the certificate.";
        return Some(fault.mended_by(fix, kubectl.command_of("cmctl", words)));
    }
    let edits = broken.iter().map(|webhook| webhook.edit("clientConfig/caBundle", json!("@CA@")));
    // The patch is in single quotes, which close around the substitution.
    let command = first.patch(edits.collect(), kubectl);
    let command = command.replace(r#""@CA@""#, r#""'"$(base64 < ca.crt | tr -d '\n')"'""#);
    let fix =
        "Give the webhook a valid certificate, save its authority as ca.crt, and register that.";
    Some(fault.mended_by(fix, command))
}

impl Webhook<'_> {
    /// The chart names a webhook after its policy, so those of other policies are known.
    fn may_serve_pods(&self, builtins: &[&str]) -> bool {
        let policy = self.spec["name"].as_str().and_then(|name| name.strip_suffix(".slicegate.io"));
        let is_other = policy.is_some_and(|name| name != "tpu-pod" && builtins.contains(&name));
        self.resource.starts_with("mutating") && !is_other
    }

    fn is_ours(&self, named: &[String]) -> bool {
        let configuration = &self.configuration["metadata"]["name"];
        if !named.is_empty() {
            return named.iter().any(|name| configuration == name);
        }
        let names =
            [configuration, &self.spec["name"], &self.spec["clientConfig"]["service"]["name"]];
        let mut names = names.into_iter().filter_map(Value::as_str);
        names.any(|name| NAME_HINTS.iter().any(|hint| name.contains(hint)))
    }

    /// Tells the webhook for Ray pods from its siblings, so that a fix edits the right one.
    fn is_for_ray(&self) -> bool {
        let name = self.spec["name"].as_str().unwrap_or_default();
        name.contains("tpu-pod")
            || name.contains("ray")
            || self.spec["objectSelector"].to_string().contains("ray")
    }

    fn miss(&self, snapshot: &Snapshot, pod: &Pod) -> Option<Miss> {
        let labels = snapshot.namespace_labels.get(&pod.namespace);
        let selector = &self.spec["namespaceSelector"];
        let in_namespace = match labels {
            Some(labels) => matches(selector, labels),
            // Of a namespace that was not read, only the name is known.
            None => may_match(selector, &[(NAMESPACE_NAME.into(), pod.namespace.clone())].into()),
        };
        if !items(&self.spec["rules"]).iter().any(takes_new_pods) {
            Some(Miss::Rules)
        } else if !matches(&self.spec["objectSelector"], &pod.labels) {
            Some(Miss::ObjectSelector)
        } else {
            (!in_namespace).then_some(Miss::NamespaceSelector)
        }
    }

    fn fault(&self, miss: Miss, pods: &[&Pod], kubectl: &Kubectl) -> Fault {
        let (field, fix, value) = match miss {
            Miss::Rules => {
                let rule = json!({
                    "operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
                });
                let rules = items(&self.spec["rules"]).iter().cloned().chain([rule]);
                ("rules", "Add a rule for new pods", rules.collect())
            }
            Miss::ObjectSelector => (
                "objectSelector",
                "Select on ray.io/cluster, which no pod template can override",
                json!({"matchExpressions": [{"key": "ray.io/cluster", "operator": "Exists"}]}),
            ),
            Miss::NamespaceSelector => {
                let mut spared = vec!["kube-system"];
                spared.extend(self.spec["clientConfig"]["service"]["namespace"].as_str());
                spared.retain(|name| pods.iter().all(|pod| pod.namespace != *name));
                let rest = json!([{"key": NAMESPACE_NAME, "operator": "NotIn", "values": spared}]);
                let selector =
                    if spared.is_empty() { json!({}) } else { json!({"matchExpressions": rest}) };
                ("namespaceSelector", "Move the workload, or widen the selector", selector)
            }
        };
        let message = format!(
            "Webhook {} of {} misses {}, by its {field} {}.",
            self.spec["name"],
            self.resource,
            count(pods.len(), "pod"),
            self.spec[field]
        );
        Fault::new(Check::WebhookMissesPods, pods, message).mended_by(
            format!("{fix}. Make the same change where the webhook is installed from."),
            self.patch(vec![self.edit(field, value)], kubectl),
        )
    }

    fn edit(&self, field: &str, value: Value) -> Value {
        json!({"op": "add", "path": format!("/webhooks/{}/{field}", self.index), "value": value})
    }

    fn patch(&self, edits: Vec<Value>, kubectl: &Kubectl) -> String {
        kubectl.command([
            "patch",
            &self.resource,
            "--type=json",
            "-p",
            &Value::from(edits).to_string(),
        ])
    }
}

fn takes_new_pods(rule: &Value) -> bool {
    let has = |field: &str, wanted: &[&str]| {
        items(&rule[field]).iter().any(|item| item == "*" || wanted.iter().any(|each| item == each))
    };
    has("operations", &["CREATE"])
        && has("apiGroups", &[""])
        && has("apiVersions", &["v1"])
        && has("resources", &["pods", "pods/*", "*/*"])
        && rule["scope"] != "Cluster"
}
