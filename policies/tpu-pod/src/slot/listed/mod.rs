//! The pods that exist, as lists and gets return them.

mod wire;

use slicegate_kit::context::{List, Listing};
use slicegate_kit::{Context, Finding};
use slicegate_tpu::keys::{RAY_CLUSTER, RAY_GROUP};
use slicegate_tpu::names::last_index;

pub use self::wire::Pod;
use self::wire::Row;
use super::choice::Slot;
use crate::reads::unreadable;
use crate::worker::Worker;

impl Pod<'_> {
    pub fn name(&self) -> &str {
        &self.0.name.0
    }

    /// Whether the pod can hold a slot in the worker's group.
    pub fn is_live_peer_of(&self, worker: &Worker) -> bool {
        let Row { cluster, group, owner_uids, deletion_timestamp, .. } = &self.0;
        let owners = owner_uids.as_deref().unwrap_or_default();
        let is_ours = |uid| owners.is_empty() || owners.iter().flatten().any(|own| own.0 == uid);
        cluster.0 == worker.cluster
            && group.0 == worker.group
            && deletion_timestamp.is_none()
            && worker.owner_uid.is_none_or(is_ours)
    }

    /// The Go webhook labels a pod with its slice only. Its host is in `spec.hostname`.
    pub fn needs_hostname(&self) -> bool {
        self.0.slice.is_some() && self.0.host.is_none()
    }

    pub fn slot(&self) -> Option<Slot> {
        let pod = &self.0;
        let (replica, host_label) = match &pod.slice {
            Some(slice) => (last_index(&slice.0)?, &pod.host),
            None => (pod.kuberay_replica.as_ref()?.0.parse().ok()?, &pod.kuberay_host),
        };
        let host = match host_label {
            Some(label) => label.0.parse().ok()?,
            None => pod.hostname.as_ref().and_then(|name| last_index(&name.0)).unwrap_or(0),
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
