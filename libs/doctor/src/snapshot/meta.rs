//! What all objects have.

use std::fmt;

use serde_json::Value;
use slicegate_kit::object::{annotation, items, label, non_empty};
use slicegate_workloads::{Joining, WorkloadType, facts_of, maker_named_by};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: &str, kind: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), kind: kind.into(), name: name.into() }
    }

    pub fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        Self::new(text(&metadata["namespace"]), text(&object["kind"]), text(&metadata["name"]))
    }

    pub fn owners_of(object: &Value) -> impl Iterator<Item = Self> {
        let metadata = &object["metadata"];
        items(&metadata["ownerReferences"]).iter().map(|owner| {
            Self::new(text(&metadata["namespace"]), text(&owner["kind"]), text(&owner["name"]))
        })
    }

    /// The object that made this one.
    pub fn controller_of(object: &Value) -> Option<Self> {
        let owners = items(&object["metadata"]["ownerReferences"]);
        let index = owners.iter().position(|owner| owner["controller"] == true);
        Self::owners_of(object).nth(index.unwrap_or(0))
    }

    /// The workload that made this one. Its owner may not tell: the StatefulSet of a
    /// LeaderWorkerSet's workers is owned by their leader pod.
    pub fn maker_of(object: &Value) -> Option<Self> {
        let namespace = text(&object["metadata"]["namespace"]);
        let named = maker_named_by(object).map(|(kind, name)| Self::new(namespace, kind, name));
        named.or_else(|| Self::controller_of(object))
    }

    pub fn facts(&self) -> &'static WorkloadType {
        facts_of(&self.kind)
    }

    /// Whether a webhook places the pods that name this very object, as for a RayCluster.
    pub fn is_cluster_by_webhook(&self) -> bool {
        let facts = self.facts();
        facts.peers == Joining::ByWebhook && facts.makes.is_empty() && !facts.is_schedule
    }

    /// `<kind>/<name>`.
    pub fn resource(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

/// Empty for anything but text.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn owned(value: &Value) -> Option<String> {
    non_empty(value).map(String::from)
}

/// Seconds since 1970.
pub(crate) fn time(value: &Value) -> Option<i64> {
    Some(value.as_str()?.parse::<jiff::Timestamp>().ok()?.as_second())
}

pub(crate) fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    items(&object["status"]["conditions"]).iter().find(|each| each["type"] == kind)
}

pub(crate) fn true_condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    condition(object, kind).filter(|condition| condition["status"] == "True")
}

/// Words for the Helm release that owns the object. A change by hand would fail its next upgrade.
pub(crate) fn helm_release(object: &Value) -> Option<String> {
    match annotation(object, "meta.helm.sh/release-name") {
        Some(name) => Some(format!("Helm release {name}")),
        None => (label(object, "app.kubernetes.io/managed-by") == Some("Helm"))
            .then(|| "A Helm chart".into()),
    }
}

/// When anything but the object's status was last written.
pub(crate) fn edited(object: &Value) -> Option<i64> {
    let writes = items(&object["metadata"]["managedFields"]).iter();
    let times = writes.filter(|write| write["subresource"] != "status").map(|write| &write["time"]);
    times.chain([&object["metadata"]["creationTimestamp"]]).filter_map(time).max()
}
