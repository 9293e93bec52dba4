//! What the checks need of a pod.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::{items, label, non_empty};
use slicegate_manifests::{display_name, env_value, tpu_containers};
use slicegate_tpu::{TpuPod, catalog, env, keys, names};

use crate::selector::{Labels, labels};

/// The variables that list a slice's hosts, and must be the same in all of them.
pub(super) const PEER_LISTS: [&str; 2] = [names::HOSTNAMES_VARIABLE, names::ADDRESSES_VARIABLE];

/// A Ray pod with TPUs that has not ended.
#[derive(Debug)]
pub(super) struct Pod {
    pub namespace: String,
    pub name: String,
    pub cluster: String,
    pub group: String,
    pub labels: Labels,
    pub is_terminating: bool,
    /// Whether it carries what a TPU webhook writes.
    pub is_admitted: bool,
    /// `<group>-<replica>`.
    pub slice: Option<String>,
    /// KubeRay's name for one incarnation of a slice.
    pub replica_name: Option<String>,
    pub hosts: Option<u32>,
    pub is_sub_slice: bool,
    /// 1, or on tpu7x the number of TPU containers.
    pub workers: u32,
    /// `None` where an ID comes from a `valueFrom`, which only the running pod can read.
    pub worker_ids: Option<Vec<String>>,
    /// In the order of [`PEER_LISTS`].
    pub peer_lists: [Option<PeerList>; 2],
    pub subdomain: Option<String>,
    pub node: Option<String>,
    pub selected_pool: Option<String>,
}

/// A list of hosts, in brief: kept whole, the lists of a large slice would take gigabytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PeerList {
    pub length: usize,
    hash: u64,
}

impl PeerList {
    fn new(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self { length: text.split(',').count(), hash: hasher.finish() }
    }
}

impl Pod {
    pub fn read(pod: &Value, namespace: &str) -> Option<Self> {
        let cluster = label(pod, keys::RAY_CLUSTER)?;
        let tpu = TpuPod::read(pod, &FieldPath::default()).ok()??;
        if matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed")) {
            return None;
        }
        let containers: Vec<_> = tpu_containers(pod).collect();
        let first = containers.first()?;
        let has = |container: &Value, name| env::find(items(&container["env"]), name).is_some();
        let text = |value: &Value| non_empty(value).map(String::from);
        let group = label(pod, keys::RAY_GROUP).unwrap_or_default();
        let indexed = || Some(format!("{group}-{}", label(pod, keys::RAY_REPLICA_INDEX)?));

        let accelerator = tpu.accelerator().ok().flatten();
        let per_container =
            accelerator.is_some_and(|(name, _)| catalog::has_worker_per_container(name));
        let ids = containers.iter().filter_map(|each| env_value(each, env::WORKER_ID));
        let ids: Vec<_> = match per_container {
            true => ids.map(String::from).collect(),
            false => ids.map(String::from).collect::<BTreeSet<_>>().into_iter().collect(),
        };
        let is_indirect = |container: &&Value| {
            let entry = env::find(items(&container["env"]), env::WORKER_ID);
            entry.is_some_and(|(_, entry)| {
                !entry["valueFrom"].is_null()
                    || non_empty(&entry["value"]).is_some_and(|v| v.contains("$("))
            })
        };
        let peer_lists = PEER_LISTS.map(|name| env_value(first, name).map(PeerList::new));
        let listed_hosts = peer_lists[0].and_then(|list| u32::try_from(list.length).ok());

        Some(Self {
            namespace: namespace.into(),
            name: display_name(pod).into(),
            cluster: cluster.into(),
            group: group.into(),
            labels: labels(&pod["metadata"]["labels"]),
            is_terminating: !pod["metadata"]["deletionTimestamp"].is_null(),
            is_admitted: has(first, env::WORKER_ID) && has(first, env::SLICE_NAME)
                || label(pod, keys::SLICE).is_some(),
            slice: (label(pod, keys::SLICE).map(String::from).or_else(indexed))
                .or_else(|| env_value(first, env::SLICE_NAME).map(String::from)),
            replica_name: label(pod, keys::RAY_REPLICA_NAME).map(String::from),
            hosts: tpu.hosts().ok().flatten().or(listed_hosts),
            is_sub_slice: tpu.stated_hosts().is_ok_and(|hosts| hosts.is_some()),
            workers: if per_container { containers.len() as u32 } else { 1 },
            worker_ids: (!containers.iter().any(is_indirect)).then_some(ids),
            peer_lists,
            subdomain: text(&pod["spec"]["subdomain"]),
            node: text(&pod["spec"]["nodeName"]),
            selected_pool: text(&pod["spec"]["nodeSelector"][keys::NODE_POOL]),
        })
    }
}
