//! One entry of a webhook configuration.

use serde::Deserialize;
use serde_json::{Value, json};
use slicegate_k8s::labels::{Labels, matches, may_match};
use slicegate_k8s::{WebhookAction, WebhookRule};
use slicegate_kit::object::items;

use crate::installed;
use crate::kubectl::Kubectl;
use crate::snapshot::{Key, Pod, Snapshot, edited, text};

/// Found in the names that slicegate's chart, the Go webhook's and Kubewarden give.
const NAME_HINTS: [&str; 4] = ["slicegate", "tpu-webhook", "tpu-pod", "kuberay-tpu"];
pub(super) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

pub(crate) fn is_named_like_ours(name: &str) -> bool {
    NAME_HINTS.iter().any(|hint| name.contains(hint))
}

pub(super) struct Webhook<'a> {
    snapshot: &'a Snapshot,
    pub configuration: &'a Value,
    /// `<kind>/<name>`, as kubectl takes it.
    pub resource: String,
    index: usize,
    pub spec: &'a Value,
    pub may_serve_pods: bool,
    /// From the server's config, if that was read.
    only_monitors: Option<bool>,
}

/// Why a webhook is not called, from the farthest miss to the nearest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Miss {
    Rules,
    ObjectSelector,
    NamespaceSelector,
}

impl<'a> Webhook<'a> {
    pub fn all_in(
        configuration: &'a Value,
        snapshot: &'a Snapshot,
        builtins: &[String],
    ) -> Vec<Self> {
        let Key { kind, name, .. } = Key::of(configuration);
        let entries = items(&configuration["webhooks"]).iter().enumerate().map(|(index, spec)| {
            let resource = format!("{}/{name}", kind.to_lowercase());
            let mut webhook = Self {
                snapshot,
                configuration,
                resource,
                index,
                spec,
                may_serve_pods: false,
                only_monitors: None,
            };
            let is_other =
                |policy: &str| policy != "tpu-pod" && builtins.iter().any(|it| it == policy);
            webhook.may_serve_pods =
                kind.starts_with("Mutating") && !webhook.policy().is_some_and(is_other);
            webhook.only_monitors = webhook.read_mode();
            webhook
        });
        entries.collect()
    }

    pub fn name(&self) -> &'a str {
        text(&self.spec["name"])
    }

    /// The chart names a webhook after its policy.
    pub fn policy(&self) -> Option<&'a str> {
        Some(self.name().strip_suffix(".slicegate.io")?.trim_end_matches(".fail-open"))
    }

    pub fn is_ours(&self, named: &[String]) -> bool {
        let configuration = &self.configuration["metadata"]["name"];
        if !named.is_empty() {
            return named.iter().any(|name| configuration == name);
        }
        let names =
            [configuration, &self.spec["name"], &self.spec["clientConfig"]["service"]["name"]];
        names.map(text).into_iter().any(is_named_like_ours)
    }

    /// Tells the webhook for Ray pods from its siblings, so that a fix edits the right one.
    pub fn is_for_ray(&self) -> bool {
        self.name().contains("tpu-pod")
            || self.name().contains("ray")
            || self.spec["objectSelector"].to_string().contains("ray")
    }

    pub fn fails_closed(&self) -> bool {
        self.spec["failurePolicy"] != "Ignore"
    }

    pub fn edited(&self) -> Option<i64> {
        edited(self.configuration)
    }

    pub fn service(&self) -> Option<Key> {
        let service = &self.spec["clientConfig"]["service"];
        Some(Key::new(service["namespace"].as_str()?, "Service", service["name"].as_str()?))
    }

    /// `None` for a URL, or if the endpoints were not read.
    fn has_ready_pod(&self) -> Option<bool> {
        let key = self.service()?;
        let service = self.snapshot.get("Service", &key.namespace, &key.name);
        let is_external = service.is_some_and(|service| service["spec"]["type"] == "ExternalName");
        let was_listed = self.snapshot.has_listed("EndpointSlice", &key.namespace);
        let slices = self.snapshot.endpoints.get(&key);
        slices
            .map(|it| it.values().any(|is_ready| *is_ready))
            .or((was_listed && !is_external).then_some(false))
    }

    pub fn is_down(&self) -> bool {
        self.has_ready_pod() == Some(false)
    }

    pub fn only_monitors(&self) -> Option<bool> {
        self.only_monitors
    }

    /// The chart gives its ConfigMap the name of its Service.
    fn read_mode(&self) -> Option<bool> {
        let (Key { namespace, name, .. }, policy) = (self.service()?, self.policy()?);
        let entries = installed::entries(self.snapshot.get("ConfigMap", &namespace, &name)?)?;
        let entry = entries.iter().find(|entry| entry["name"] == policy)?;
        Some(entry["mode"] == "monitor")
    }

    /// The Go webhook has no monitor mode.
    pub fn is_known_to_work(&self) -> bool {
        self.has_ready_pod() == Some(true)
            && (self.only_monitors == Some(false) || self.resource.contains("kuberay-tpu"))
    }

    pub fn miss(&self, pod: &Pod) -> Option<Miss> {
        if !items(&self.spec["rules"]).iter().any(takes_new_pods) {
            Some(Miss::Rules)
        } else if !matches(&self.spec["objectSelector"], &pod.labels) {
            Some(Miss::ObjectSelector)
        } else {
            (!self.admits(&self.spec["namespaceSelector"], &pod.namespace))
                .then_some(Miss::NamespaceSelector)
        }
    }

    pub fn namespace_labels(&self, namespace: &str) -> Option<&'a Labels> {
        self.snapshot.namespaces.get(namespace)
    }

    /// Of a namespace that was not read, only the name is known.
    pub fn admits(&self, selector: &Value, namespace: &str) -> bool {
        let name = Labels::from([(NAMESPACE_NAME.into(), namespace.into())]);
        match self.namespace_labels(namespace) {
            Some(labels) => matches(selector, &labels.clone().into_iter().chain(name).collect()),
            None => may_match(selector, &name),
        }
    }

    /// Sets one field. It fails if the list of webhooks has been reordered since it was read.
    pub fn edit(&self, field: &str, value: Value) -> [Value; 2] {
        let path = |field| format!("/webhooks/{}/{field}", self.index);
        [
            json!({"op": "test", "path": path("name"), "value": self.name()}),
            json!({"op": "add", "path": path(field), "value": value}),
        ]
    }

    pub fn patch(&self, edits: impl IntoIterator<Item = Value>, kubectl: &Kubectl) -> String {
        let edits = Value::from_iter(edits).to_string();
        kubectl.command(["patch", &self.resource, "--type=json", "-p", &edits])
    }
}

fn takes_new_pods(rule: &Value) -> bool {
    WebhookRule::deserialize(rule).is_ok_and(|rule| rule.matches(WebhookAction::CREATE_POD))
        && rule["scope"] != "Cluster"
}
