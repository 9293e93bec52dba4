//! The pods that exist, as lists and gets return them.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use slicegate_kit::context::{List, Listing};
use slicegate_kit::{Context, Finding};
use slicegate_tpu::keys::{RAY_CLUSTER, RAY_GROUP};
use slicegate_tpu::names::last_index;

use super::{Slot, unreadable};
use crate::worker::Worker;

/// Borrowed from the reply, as a group can have thousands of pods.
#[derive(Deserialize)]
pub struct Pod<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    #[serde(borrow)]
    spec: Option<Spec<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow, default)]
    name: Text<'a>,
    deletion_timestamp: Option<IgnoredAny>,
    #[serde(borrow)]
    owner_references: Option<Vec<Owner<'a>>>,
    #[serde(borrow, default)]
    labels: Labels<'a>,
}

#[derive(Deserialize)]
struct Owner<'a> {
    #[serde(borrow, default)]
    uid: Text<'a>,
}

#[derive(Deserialize)]
struct Spec<'a> {
    #[serde(borrow)]
    hostname: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
struct Labels<'a> {
    #[serde(borrow, rename = "ray.io/cluster", default)]
    cluster: Text<'a>,
    #[serde(borrow, rename = "ray.io/group", default)]
    group: Text<'a>,
    #[serde(borrow, rename = "replicaIndex")]
    slice: Option<Text<'a>>,
    #[serde(borrow, rename = "slicegate.io/host")]
    host: Option<Text<'a>>,
    #[serde(borrow, rename = "ray.io/worker-group-replica-index")]
    kuberay_replica: Option<Text<'a>>,
    #[serde(borrow, rename = "ray.io/replica-host-index")]
    kuberay_host: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Pod<'_> {
    pub fn name(&self) -> &str {
        &self.metadata.name.0
    }

    /// Whether the pod can hold a slot in the worker's group.
    pub fn is_live_peer_of(&self, worker: &Worker) -> bool {
        let Metadata { labels, owner_references, deletion_timestamp, .. } = &self.metadata;
        let owners = owner_references.as_deref().unwrap_or_default();
        let is_ours = |uid| owners.is_empty() || owners.iter().any(|owner| owner.uid.0 == uid);
        labels.cluster.0 == worker.cluster
            && labels.group.0 == worker.group
            && deletion_timestamp.is_none()
            && worker.owner_uid.is_none_or(is_ours)
    }

    /// The Go webhook labels a pod with its slice only. Its host is in `spec.hostname`.
    pub fn needs_hostname(&self) -> bool {
        self.metadata.labels.slice.is_some() && self.metadata.labels.host.is_none()
    }

    pub fn slot(&self) -> Option<Slot> {
        let labels = &self.metadata.labels;
        let (replica, host_label) = match &labels.slice {
            Some(slice) => (last_index(&slice.0)?, &labels.host),
            None => (labels.kuberay_replica.as_ref()?.0.parse().ok()?, &labels.kuberay_host),
        };
        let hostname = self.spec.as_ref().and_then(|spec| spec.hostname.as_ref());
        let host = match host_label {
            Some(label) => label.0.parse().ok()?,
            None => hostname.and_then(|hostname| last_index(&hostname.0)).unwrap_or(0),
        };
        Some(Slot { replica, host })
    }
}

pub fn group_selector(worker: &Worker) -> String {
    format!("{RAY_CLUSTER}={},{RAY_GROUP}={}", worker.cluster, worker.group)
}

/// Lists pods of the worker's namespace, with `metadata` and that one field.
pub fn list(
    worker: &Worker,
    context: &dyn Context,
    selector: &str,
    field: &str,
    disable_cache: bool,
) -> Result<Listing, Finding> {
    let query = List {
        api_version: "v1".into(),
        kind: "Pod".into(),
        namespace: Some(worker.namespace.into()),
        label_selector: Some(selector.into()),
        field_selector: None,
        field_masks: Some(vec![field.into()]),
        disable_cache,
    };
    context.list(&query).map_err(|error| unreadable(worker, "list", "pods", &error))
}
