//! The labels of a pool's nodes. They are also the only record of whose pool it is.

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::names::is_label_value;
use slicegate_kit::object::{annotation, label};
use slicegate_tpu::keys::LOCATION_HINT;

use crate::list::entries;

pub type Labels = BTreeMap<String, String>;

/// The Job that a pool was made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub namespace: String,
    pub jobset: String,
    pub job: String,
    /// JobSet's whole key for the Job. The pool's name holds only its start.
    pub key: String,
}

pub const MANAGER: &str = "google.com/nodepool-manager";
pub const JOB_KEY: &str = "google.com/tpu-provisioner-job-key";
const PARENT_KIND: &str = "google.com/tpu-provisioner-parent-kind";
const PARENT_NAME: &str = "google.com/tpu-provisioner-parent-name";
const PARENT_NAMESPACE: &str = "google.com/tpu-provisioner-parent-namespace";
const JOBSET_NAME: &str = "google.com/tpu-provisioner-jobset-name";
const JOBSET_NAMESPACE: &str = "google.com/tpu-provisioner-jobset-namespace";

const COPY_LABELS: &str = "tpu-provisioner.cloud.google.com/copy-labels";
const ICI_RESILIENCY: &str = "cloud.google.com/gke-tpu-ici-resiliency";
/// GKE's limit on all keys and values together.
const MAX_CHARACTERS: usize = 1024;

/// Whether the label is set by the provisioner, GKE or the kubelet, and so never by a pod.
pub fn is_reserved(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else { return false };
    match domain {
        "cloud.google.com" => ![LOCATION_HINT, ICI_RESILIENCY].contains(&key),
        "google.com" | "kubernetes.io" | "k8s.io" => true,
        "beta.kubernetes.io" | "node.kubernetes.io" | "topology.kubernetes.io" => true,
        _ => false,
    }
}

pub fn is_managed(labels: &Labels) -> bool {
    labels.get(MANAGER).is_some_and(|manager| manager == crate::NAME)
}

pub fn owner(labels: &Labels) -> Option<Owner> {
    // These go into API paths and selectors.
    let read = |key| labels.get(key).filter(|it| !it.is_empty() && is_label_value(it)).cloned();
    let owner = Owner {
        namespace: read(JOBSET_NAMESPACE)?,
        jobset: read(JOBSET_NAME)?,
        job: read(PARENT_NAME)?,
        key: read(JOB_KEY)?,
    };
    is_managed(labels).then_some(owner)
}

/// The pod's selectors that a node meets only if its pool is given the label.
pub fn selected(pod: &Value) -> Labels {
    let selectors = pod["spec"]["nodeSelector"].as_object().into_iter().flatten();
    selectors
        .filter(|(key, _)| !is_reserved(key))
        .filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into())))
        .collect()
}

/// The pod's labels that the settings or the pod ask to copy. Refusals are added to `doubts`.
pub fn copied(pod: &Value, keys: &[String], doubts: &mut Vec<String>) -> Labels {
    let asked = entries(annotation(pod, COPY_LABELS).unwrap_or_default());
    let mut labels = Labels::new();
    for key in keys.iter().map(String::as_str).chain(asked) {
        if is_reserved(key) {
            doubts.push(format!("{COPY_LABELS} names {key:?}, which is reserved and not copied."));
        } else if let Some(value) = label(pod, key) {
            labels.insert(key.into(), value.into());
        }
    }
    labels
}

/// Adds our own labels to `labels`, and checks that GKE can take them all.
pub fn with_owner(mut labels: Labels, owner: &Owner, kind: &str) -> Result<Labels, String> {
    for (key, value) in [
        (MANAGER, crate::NAME),
        (PARENT_KIND, &kind.to_lowercase()),
        (PARENT_NAME, &owner.job),
        (PARENT_NAMESPACE, &owner.namespace),
        (JOBSET_NAME, &owner.jobset),
        (JOBSET_NAMESPACE, &owner.namespace),
        (JOB_KEY, &owner.key),
    ] {
        if value.is_empty() || !is_label_value(value) {
            return Err(format!(
                "Node label {key} would be {value:?}, which is not a label value of 1 to 63 \
                 characters. Use a shorter, plainer name."
            ));
        }
        labels.insert(key.into(), value.into());
    }
    match labels.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() {
        ..=MAX_CHARACTERS => Ok(labels),
        total => Err(format!(
            "The node labels would total {total} characters, and GKE takes {MAX_CHARACTERS}. \
             Select or copy fewer labels."
        )),
    }
}
