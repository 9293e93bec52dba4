use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;
use slicegate_kit::GroupVersionKind;
use slicegate_kit::object::{label, non_empty};
use slicegate_manifests::as_stored;
use slicegate_tpu::keys;

use super::pod::Pod;
use super::selector::{Labels, labels};

/// The state of a cluster, cut down to what the checks read. A kind is `None` if it was not read,
/// which is not the same as having no objects.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// By namespace and name, so that dumps may overlap.
    pub(super) pods: BTreeMap<(String, String), Pod>,
    /// The `spec` of each, by namespace and name.
    pub(super) services: Option<HashMap<(String, String), Value>>,
    /// The node pool of each node.
    pub(super) pools: Option<HashMap<String, String>>,
    /// Mutating and validating webhook configurations, by kind and name.
    pub(super) registrations: Option<BTreeMap<(String, String), Value>>,
    pub(super) namespace_labels: HashMap<String, Labels>,
    pub(super) notes: Vec<String>,
    added: u64,
}

impl Snapshot {
    /// The namespaces that have TPU pods.
    pub fn namespaces(&self) -> BTreeSet<String> {
        self.pods.keys().map(|(namespace, _)| namespace.clone()).collect()
    }

    /// Records whether a kind could be listed, which its objects cannot show if there are none.
    pub fn set_listed(&mut self, kind: &str, is_listed: bool) {
        match (kind, is_listed) {
            ("Service", true) => _ = self.services.get_or_insert_default(),
            ("Service", false) => self.services = None,
            ("Node", true) => _ = self.pools.get_or_insert_default(),
            ("MutatingWebhookConfiguration", true) => {
                self.registrations.get_or_insert_default();
            }
            _ => {}
        }
    }

    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    /// Takes any object, and keeps those that matter. With `only`, pods of other namespaces don't.
    pub fn add(&mut self, object: Value, only: Option<&str>) {
        self.added += 1;
        let mut object = as_stored(object, only.unwrap_or("default"), self.added);
        let [namespace, name] = ["namespace", "name"]
            .map(|key| non_empty(&object["metadata"][key]).unwrap_or_default().to_owned());
        let GroupVersionKind { group, kind, .. } = GroupVersionKind::of(&object);
        match (group.as_str(), kind.as_str()) {
            ("", "Pod") if only.is_none_or(|only| only == namespace) => {
                if let Some(pod) = Pod::read(&object, &namespace) {
                    self.pods.insert((namespace, name), pod);
                }
            }
            ("", "Service") => {
                let services = self.services.get_or_insert_default();
                services.insert((namespace, name), object["spec"].take());
            }
            ("", "Node") => {
                let pool = label(&object, keys::NODE_POOL).map(|pool| (name, pool.into()));
                self.pools.get_or_insert_default().extend(pool);
            }
            ("", "Namespace") => {
                self.namespace_labels.insert(name, labels(&object["metadata"]["labels"]));
            }
            (
                "admissionregistration.k8s.io",
                "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
            ) => {
                self.registrations.get_or_insert_default().insert((kind, name), object);
            }
            _ => {}
        }
    }
}
