//! The pods that exist, as lists return them.

mod wire;

use slicegate_k8s::Quantity;
use slicegate_kit::Context;
use slicegate_kit::context::{ContextError, List, Listing};
use slicegate_tpu::keys::{RAY_CLUSTER, RAY_GROUP};
use slicegate_workloads::ray::Marks;

pub use self::wire::ListedPod;
use self::wire::{Row, Text};
use crate::shape::PodShape;
use crate::worker::RayWorker;

/// A pod that has ended holds no slot, and a list of metadata does not show the phase. This is the
/// `fieldSelector` of the view in `metadata.yml`.
pub const NOT_ENDED: &str = "status.phase!=Failed,status.phase!=Succeeded";

/// What is read of a pod that lacks the label of its host or the annotation of its shape.
const SPEC_FIELDS: [&str; 3] =
    ["spec.containers.resources.limits", "spec.hostname", "spec.nodeSelector"];

fn text<'a>(cell: &'a Option<Text>) -> Option<&'a str> {
    cell.as_ref().map(|text| &*text.0)
}

impl ListedPod<'_> {
    pub fn name(&self) -> &str {
        &self.0.name.0
    }

    /// How many pods the item stands for: one in each of that many slices, from its own up.
    pub fn run_length(&self) -> u32 {
        self.0.run_length.unwrap_or(1).max(1)
    }

    /// Whether the pod can hold a slot in the worker's group.
    pub fn is_live_peer_of(&self, worker: &RayWorker) -> bool {
        let Row { cluster, group, owner_uids, deletion_timestamp, .. } = &self.0;
        let owners = owner_uids.as_deref().unwrap_or_default();
        let is_ours = |uid| owners.is_empty() || owners.iter().flatten().any(|own| own.0 == uid);
        cluster.0 == worker.cluster
            && group.0 == worker.group
            && slicegate_workloads::is_live(deletion_timestamp.is_some(), None)
            && worker.owner_uid.is_none_or(is_ours)
    }

    pub fn marks(&self) -> Marks<'_> {
        Marks {
            slice: text(&self.0.slice),
            host: text(&self.0.host),
            kuberay_replica: text(&self.0.kuberay_replica),
            kuberay_host: text(&self.0.kuberay_host),
            hostname: text(&self.0.hostname),
        }
    }

    /// Whether the metadata alone leaves its host or its shape unknown.
    pub fn needs_spec(&self) -> bool {
        self.0.host.is_none() || self.0.shape.is_none()
    }

    /// `own` is the worker's shape, and `own_text` its annotation.
    pub fn has_shape(&self, own: &PodShape, own_text: &str) -> bool {
        let row = &self.0;
        if let Some(shape) = text(&row.shape) {
            return shape == own_text;
        }
        let amounts = row.chips.iter().flatten().filter(|amount| !amount.is_null());
        let chips =
            amounts.filter_map(|each| Quantity::from_json(each).ok()?.whole()?.try_into().ok());
        own.may_equal(&PodShape {
            accelerator: text(&row.accelerator),
            pool_topology: text(&row.pool_topology),
            slice_topology: text(&row.slice_topology),
            stated_hosts: text(&row.stated_hosts),
            chips: chips.reduce(u64::saturating_add),
        })
    }
}

/// One list of pods in the worker's namespace.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub selector: &'a str,
    pub is_uncached: bool,
    /// Each pod's spec holds the names of all its peers, so the API server sends it only if asked.
    pub with_spec: bool,
    /// Without names, slicegate's host may send a run of pods as one item.
    pub with_names: bool,
}

impl<'a> Query<'a> {
    pub fn cached(selector: &'a str) -> Self {
        Self { selector, is_uncached: false, with_spec: true, with_names: false }
    }

    pub fn send(&self, worker: &RayWorker, context: &dyn Context) -> Result<Listing, ContextError> {
        let fields = if self.with_spec { &SPEC_FIELDS[..] } else { &["metadata"] };
        let fields = fields.iter().copied().chain(self.with_names.then_some("metadata.name"));
        context.list(&List {
            api_version: "v1".into(),
            kind: "Pod".into(),
            namespace: Some(worker.namespace.into()),
            label_selector: Some(self.selector.into()),
            field_selector: Some(NOT_ENDED.into()),
            field_masks: Some(fields.map(String::from).collect()),
            disable_cache: self.is_uncached,
            limit: None,
        })
    }
}

/// Selects at least the worker's group. Kubewarden keeps a watch for each selector for ever, so
/// there it is a constant.
pub fn group_selector(worker: &RayWorker, context: &dyn Context) -> String {
    match context.lists_uncached() {
        true => [RAY_CLUSTER, "=", worker.cluster, ",", RAY_GROUP, "=", worker.group].concat(),
        false => [RAY_CLUSTER, RAY_GROUP].join(","),
    }
}
