//! What the checks need of any pod. One without TPUs can fill a node, or lead a slice.

use serde_json::Value;
use slicegate_k8s::labels::{Labels, labels};
use slicegate_kit::ignore;
use slicegate_kit::object::{annotation, items, label};
use slicegate_workloads::program::has_bucket_sidecar;
use slicegate_workloads::{as_requesting, display_name, holds_slot, ray};

use super::container::WorkContainer;
use super::demand::Demand;
use super::meta::{Key, owned, text, time};
use super::resources::Resources;
use super::status::{Phase, PodStatus};
use super::worker::Worker;
use crate::logs::LogName;

/// Labels or annotations by which a pod names its Workload in Kueue.
const QUEUE_ENTRY_KEYS: [&str; 3] = [
    "kueue.x-k8s.io/workload",
    "kueue.x-k8s.io/prebuilt-workload-name",
    "kueue.x-k8s.io/pod-group-name",
];

#[derive(Debug)]
pub(crate) struct Pod {
    pub namespace: String,
    pub name: String,
    pub owner: Option<Key>,
    /// Kept only for a pod with TPUs.
    pub labels: Labels,
    pub created: Option<i64>,
    /// It has not ended, and is not terminating.
    pub is_live: bool,
    pub is_terminating: bool,
    /// When its grace period ends.
    pub deadline: Option<i64>,
    pub priority: i64,
    pub node: Option<String>,
    pub requests: Resources,
    /// It gets its chips by a claim, so neither its node nor a quota counts them.
    pub is_claiming: bool,
    /// Kept until it has a node.
    pub demand: Option<Box<Demand>>,
    pub gates: Vec<String>,
    pub subdomain: Option<String>,
    /// The other pods of its workload wait for it.
    pub is_head: bool,
    /// Its annotation waives a finding.
    pub has_waiver: bool,
    pub queue_entry: Option<String>,
    pub address: Option<String>,
    pub is_on_host_network: bool,
    /// A sidecar mounts a bucket for it.
    pub has_bucket: bool,
    pub status: PodStatus,
    pub containers: Vec<WorkContainer>,
    pub worker: Option<Box<Worker>>,
}

impl Pod {
    pub fn read(written: &Value) -> Self {
        let requesting = as_requesting(written);
        let pod = requesting.as_ref().unwrap_or(written);
        let (metadata, spec) = (&pod["metadata"], &pod["spec"]);
        let (namespace, node) = (text(&metadata["namespace"]), owned(&spec["nodeName"]));
        let mut entries = QUEUE_ENTRY_KEYS.iter();
        let (status, worker) = (PodStatus::read(pod), Worker::read(pod, namespace).map(Box::new));
        Self {
            namespace: namespace.into(),
            name: display_name(pod).into(),
            owner: Key::controller_of(pod),
            labels: worker.as_ref().map(|_| labels(&metadata["labels"])).unwrap_or_default(),
            created: time(&metadata["creationTimestamp"]),
            is_live: holds_slot(pod),
            is_terminating: !metadata["deletionTimestamp"].is_null(),
            deadline: time(&metadata["deletionTimestamp"]),
            priority: spec["priority"].as_i64().unwrap_or(0),
            requests: Resources::of_pod(pod),
            is_claiming: requesting.is_some(),
            demand: node.is_none().then(|| Demand::of_pod(pod).into()),
            node,
            gates: items(&spec["schedulingGates"])
                .iter()
                .filter_map(|it| owned(&it["name"]))
                .collect(),
            subdomain: owned(&spec["subdomain"]),
            is_head: ray::is_head(pod),
            has_waiver: ignore::codes(pod).next().is_some(),
            queue_entry: entries
                .find_map(|key| annotation(pod, key).or(label(pod, key)))
                .map(String::from),
            address: owned(&pod["status"]["podIP"]),
            is_on_host_network: spec["hostNetwork"] == true,
            has_bucket: has_bucket_sidecar(pod),
            containers: WorkContainer::all_in(pod, status.phase == Phase::Running),
            status,
            worker,
        }
    }

    pub fn key(&self) -> Key {
        Key::new(&self.namespace, "Pod", &self.name)
    }

    pub fn is_of(&self, workload: &Key) -> bool {
        self.worker.as_ref().is_some_and(|worker| worker.workload == *workload)
    }

    pub fn log_name(&self, container: &WorkContainer, is_previous: bool) -> LogName {
        let [namespace, pod, container] =
            [&self.namespace, &self.name, &container.name].map(String::clone);
        LogName { namespace, pod, container, is_previous }
    }

    pub fn is_first_host(&self) -> bool {
        self.worker.as_ref().is_some_and(|worker| worker.numbers().next() == Some(0))
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.status.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn is_running(&self) -> bool {
        self.status.phase == Phase::Running
    }
}
