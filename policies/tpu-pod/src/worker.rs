use serde_json::Value;
use slicegate_kit::code::SKIPPED;
use slicegate_kit::names::is_label_value;
use slicegate_kit::object::{items, text_in};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::TpuPod;
use slicegate_tpu::codes::INVALID_NAME;
use slicegate_tpu::keys::{RAY_CLUSTER, RAY_GROUP, RAY_NODE_TYPE, TPU_RESOURCE};

use crate::codes::RAY_LABELS;

/// A new TPU pod of a Ray cluster.
pub struct RayWorker<'a> {
    pub pod: &'a Value,
    pub tpu: TpuPod<'a>,
    pub namespace: &'a str,
    /// A valid label value, like `group`, so both are safe in a selector.
    pub cluster: &'a str,
    pub group: &'a str,
    pub hosts: u32,
    /// Tells the pod's RayCluster from an earlier one of the same name.
    pub owner_uid: Option<&'a str>,
}

pub enum Reading<'a> {
    Worker(RayWorker<'a>),
    /// Why the pod is left alone.
    Other(Finding),
}

pub fn labels_path() -> FieldPath {
    FieldPath::new("/metadata/labels")
}

pub fn label<'a>(pod: &'a Value, key: &str) -> Result<Option<&'a str>, Finding> {
    text_in(&pod["metadata"]["labels"], &labels_path(), key)
}

impl<'a> RayWorker<'a> {
    pub fn read(pod: &'a Value, namespace: &'a str) -> Result<Reading<'a>, Finding> {
        let labels = pod["metadata"]["labels"].as_object();
        if !labels.is_some_and(|labels| labels.keys().any(|key| key.starts_with("ray.io/"))) {
            return Ok(Reading::Other(
                SKIPPED.note("The pod is not Ray's: it has no ray.io/ label."),
            ));
        }
        let Some(tpu) = TpuPod::read(pod, &FieldPath::default())? else {
            return Ok(Reading::Other(
                SKIPPED.note(format!("No container asks for {TPU_RESOURCE}.")),
            ));
        };
        let (cluster, group) = match (name_label(pod, RAY_CLUSTER)?, name_label(pod, RAY_GROUP)?) {
            (Some(cluster), Some(group)) => (cluster, group),
            (Some(_), None) => return Err(half_labelled(RAY_GROUP, RAY_CLUSTER)),
            (None, Some(_)) => return Err(half_labelled(RAY_CLUSTER, RAY_GROUP)),
            (None, None) => return Ok(Reading::Other(unlabelled())),
        };
        let hosts = tpu.hosts()?.ok_or_else(|| tpu.missing_topology())?;
        tpu.check_slice_annotation()?;
        let mut owners = items(&pod["metadata"]["ownerReferences"]).iter();
        let owner = owners.find(|owner| owner["kind"] == "RayCluster");
        let owner_uid = owner.and_then(|owner| owner["uid"].as_str());
        Ok(Reading::Worker(Self { pod, tpu, namespace, cluster, group, hosts, owner_uid }))
    }

    /// The same worker, after an edit that leaves its labels and containers.
    pub fn with_pod(self, pod: &'a Value) -> Result<Self, Finding> {
        let tpu = TpuPod::read(pod, &FieldPath::default())?.unwrap_or(self.tpu);
        Ok(Self { pod, tpu, ..self })
    }

    pub fn is_head(&self) -> bool {
        self.pod["metadata"]["labels"][RAY_NODE_TYPE] == "head"
    }
}

/// Mutation comes before the API server's own checks, so a label can hold anything.
fn name_label<'a>(pod: &'a Value, key: &str) -> Result<Option<&'a str>, Finding> {
    match label(pod, key)? {
        Some(value) if !is_label_value(value) => {
            let path = labels_path().key(key);
            Err(INVALID_NAME
                .error(&path, format!("{path} is {value:?}, which is not a valid label value."))
                .with_fix("Use at most 63 letters, digits, '-', '_' and '.'."))
        }
        value => Ok(value.filter(|value| !value.is_empty())),
    }
}

fn half_labelled(missing: &str, present: &str) -> Finding {
    let path = labels_path().key(missing);
    RAY_LABELS
        .error(
            &path,
            format!("{path} is not set, though {present} is, so the pod's slice is unknown."),
        )
        .with_fix("Set both labels, as KubeRay does, or neither.")
}

fn unlabelled() -> Finding {
    let problem = format!(
        "metadata.labels has neither {RAY_CLUSTER} nor {RAY_GROUP}, so this TPU pod gets no worker ID."
    );
    RAY_LABELS.warning(&labels_path(), problem).with_fix("Set both if it is a Ray worker.")
}
