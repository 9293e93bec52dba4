//! The labels that a pool is made with. They are also the only record of whose pool it is.

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::names::is_label_value;
use slicegate_kit::object::{annotation, label};

use super::keys::{AUTO_RESTART, COPY_LABELS, ICI_RESILIENCY, NETWORK_DRIVER};
use super::owner::Owner;
use super::text::entries;
use crate::keys::LOCATION_HINT;

pub type Labels = BTreeMap<String, String>;

/// Labels that borrow their text. `job-key` works out a pool for every Job, and keeps none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairs<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Pairs<'a> {
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    pub fn to_map(&self) -> Labels {
        self.iter().map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// A later value replaces an earlier one.
    pub(super) fn set(&mut self, key: &'a str, value: &'a str) {
        match self.0.iter_mut().find(|(known, _)| *known == key) {
            Some(pair) => pair.1 = value,
            None => self.0.push((key, value)),
        }
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Pairs<'a> {
    /// The keys must differ.
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

pub const MANAGER: &str = "google.com/nodepool-manager";
const OUR_NAME: &str = "slicegate-provisioner";
pub const JOB_KEY: &str = "google.com/tpu-provisioner-job-key";
const PARENT_KIND: &str = "google.com/tpu-provisioner-parent-kind";
const PARENT_NAME: &str = "google.com/tpu-provisioner-parent-name";
const PARENT_NAMESPACE: &str = "google.com/tpu-provisioner-parent-namespace";
const JOBSET_NAME: &str = "google.com/tpu-provisioner-jobset-name";
const JOBSET_NAMESPACE: &str = "google.com/tpu-provisioner-jobset-namespace";

/// GKE's limit on all keys and values together.
const MAX_CHARACTERS: usize = 1024;

fn domain(key: &str) -> &str {
    key.split_once('/').map_or("", |(domain, _)| domain)
}

/// Whether the label is set by the provisioner, GKE or the kubelet.
pub fn is_system(key: &str) -> bool {
    match domain(key) {
        "cloud.google.com" => {
            ![LOCATION_HINT, ICI_RESILIENCY, AUTO_RESTART, NETWORK_DRIVER].contains(&key)
        }
        "google.com" | "kubernetes.io" | "k8s.io" => true,
        "beta.kubernetes.io" | "node.kubernetes.io" | "topology.kubernetes.io" => true,
        _ => false,
    }
}

/// Whether GKE or one of its agents may put the label on a node.
pub(super) fn is_from_gke(key: &str) -> bool {
    let agents = ["addon.gke.io", "autoscaling.gke.io", "iam.gke.io", "node.gke.io"];
    let places = ["topology.gke.io", "failure-domain.beta.kubernetes.io"];
    is_system(key) || agents.contains(&domain(key)) || places.contains(&domain(key))
}

/// Whether a pod cannot have the label put on its pool.
pub fn is_reserved(key: &str) -> bool {
    let domain = domain(key);
    is_from_gke(key)
        || (domain.ends_with(".kubernetes.io") && domain != "node-restriction.kubernetes.io")
}

pub fn is_managed(labels: &Labels) -> bool {
    labels.get(MANAGER).is_some_and(|manager| manager == OUR_NAME)
}

/// `None` unless the labels have our manager and name a Job in full.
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
pub(super) fn selected(pod: &Value) -> Pairs<'_> {
    let selectors = pod["spec"]["nodeSelector"].as_object().into_iter().flatten();
    selectors
        .filter(|(key, _)| !is_reserved(key))
        .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
        .collect()
}

/// The pod's labels that the settings or the pod ask to copy. Refusals are added to `doubts`.
pub(super) fn copied<'a>(
    pod: &'a Value,
    keys: &'a [String],
    doubts: &mut Vec<String>,
) -> Pairs<'a> {
    let by_setting = keys.iter().map(|key| ("GCP_POD_TO_NODE_LABELS", key.as_str()));
    let by_pod = entries(annotation(pod, COPY_LABELS).unwrap_or_default());
    let mut labels = Pairs::default();
    for (list, key) in by_setting.chain(by_pod.map(|key| (COPY_LABELS, key))) {
        if is_reserved(key) {
            doubts.push(format!("{list} names {key:?}, which is reserved and not copied."));
        } else if let Some(value) = label(pod, key) {
            labels.set(key, value);
        }
    }
    labels
}

/// Adds our own labels to `labels`, and checks that GKE can take them all.
pub(super) fn with_owner<'a>(
    mut labels: Pairs<'a>,
    owner: &'a Owner,
    kind: &'a str,
) -> Result<Pairs<'a>, String> {
    for (key, value) in [
        (MANAGER, OUR_NAME),
        (PARENT_KIND, kind),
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
        labels.set(key, value);
    }
    match labels.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() {
        ..=MAX_CHARACTERS => Ok(labels),
        total => Err(format!(
            "The node labels would total {total} characters, and GKE takes {MAX_CHARACTERS}. \
             Select or copy fewer labels."
        )),
    }
}
