//! The few facts that we keep of each namespace, pod and TaskResource in the cluster.

use std::fmt;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Deserialize;
use serde_json::Value;
use slicegate_k8s::resources;
use slicegate_kit::names::{is_dns_label, is_dns_subdomain};
use slicegate_kit::object::{items, non_empty};
use task_group::keys;

use crate::status::ObjectStatus;

/// Where an object is. A namespace's own key has an empty `namespace`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectKey {
    pub namespace: String,
    pub name: String,
}

impl ObjectKey {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// Whether a namespaced object can have this key. No other may go into a URL.
    pub fn is_valid(&self) -> bool {
        is_dns_label(&self.namespace) && is_dns_subdomain(&self.name)
    }

    pub fn of(object: &DynamicObject) -> Self {
        Self { namespace: object.namespace().unwrap_or_default(), name: object.name_any() }
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.name),
            namespace => write!(f, "{namespace}/{}", self.name),
        }
    }
}

pub trait Summary {
    fn of(object: &DynamicObject) -> Self;

    /// The group that the object says it belongs to.
    fn group_uid(&self) -> Option<&str> {
        None
    }
}

#[derive(Clone, Debug, Default)]
pub struct ObservedNamespace {
    pub partner: bool,
    pub speaks_bfia: bool,
    pub terminating: bool,
}

impl Summary for ObservedNamespace {
    fn of(object: &DynamicObject) -> Self {
        let has = |key, value| label(object, key).is_some_and(|found| found == value);
        Self {
            partner: has(keys::DOMAIN_ROLE, "partner"),
            speaks_bfia: has(keys::DOMAIN_PROTOCOLS, "bfia"),
            terminating: object.metadata.deletion_timestamp.is_some(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ObservedPod {
    pub version: String,
    /// It has run to its end, or is being deleted.
    pub ended: bool,
    /// The group that the pod's author named.
    pub group_name: Option<String>,
    pub link: GroupLink,
    pub stamp: Option<String>,
    pub gated: bool,
    /// JSON text, which takes a fraction of the memory of a tree.
    resources: Box<str>,
}

/// What ties a pod to its TaskResource. A part that is absent is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupLink {
    pub group_uid: String,
    pub resource_uid: String,
    pub resource_name: String,
}

impl ObservedPod {
    pub fn resources(&self) -> Value {
        serde_json::from_str(&self.resources).unwrap_or_default()
    }
}

impl Summary for ObservedPod {
    fn of(object: &DynamicObject) -> Self {
        let spec = &object.data["spec"];
        Self {
            version: object.resource_version().unwrap_or_default(),
            ended: object.metadata.deletion_timestamp.is_some()
                || matches!(object.data["status"]["phase"].as_str(), Some("Succeeded" | "Failed")),
            group_name: annotation(object, keys::GROUP),
            link: GroupLink {
                group_uid: label(object, keys::GROUP_UID).unwrap_or_default(),
                resource_uid: label(object, keys::RESOURCE_UID).unwrap_or_default(),
                resource_name: annotation(object, keys::RESOURCE).unwrap_or_default(),
            },
            stamp: annotation(object, keys::RESERVING_SINCE),
            gated: items(&spec["schedulingGates"]).iter().any(|gate| gate["name"] == keys::GATE),
            resources: resources::of_pod(spec).to_string().into(),
        }
    }

    fn group_uid(&self) -> Option<&str> {
        Some(self.link.group_uid.as_str()).filter(|uid| !uid.is_empty())
    }
}

#[derive(Clone, Debug, Default)]
pub struct TaskResource {
    pub uid: String,
    pub version: String,
    pub owner: Option<OwningGroup>,
    pub role: String,
    pub pods: Vec<String>,
    pub status: ObjectStatus,
}

#[derive(Clone, Debug)]
pub struct OwningGroup {
    pub name: String,
    pub uid: String,
}

impl Summary for TaskResource {
    fn of(object: &DynamicObject) -> Self {
        let spec = &object.data["spec"];
        let controller =
            object.owner_references().iter().find(|owner| owner.controller == Some(true));
        let owner = controller
            .map(|owner| OwningGroup { name: owner.name.clone(), uid: owner.uid.clone() });
        // With no owner reference, the label that Kuscia selects by decides.
        let labelled = label(object, keys::GROUP_UID).map(|uid| OwningGroup {
            name: annotation(object, keys::GROUP).unwrap_or_default(),
            uid,
        });
        let pods = items(&spec["pods"]).iter().filter_map(|pod| non_empty(&pod["name"]));
        Self {
            uid: object.uid().unwrap_or_default(),
            version: object.resource_version().unwrap_or_default(),
            owner: owner.or(labelled),
            role: spec["role"].as_str().unwrap_or_default().into(),
            pods: pods.map(Into::into).collect(),
            status: status_of(object),
        }
    }

    fn group_uid(&self) -> Option<&str> {
        self.owner.as_ref().map(|owner| owner.uid.as_str())
    }
}

/// The CRDs' schemas leave only one way for this to fail: the status is absent.
pub fn status_of(object: &DynamicObject) -> ObjectStatus {
    ObjectStatus::deserialize(&object.data["status"]).unwrap_or_default()
}

pub fn label(object: &DynamicObject, key: &str) -> Option<String> {
    object.labels().get(key).filter(|value| !value.is_empty()).cloned()
}

pub fn annotation(object: &DynamicObject, key: &str) -> Option<String> {
    object.annotations().get(key).filter(|value| !value.is_empty()).cloned()
}
