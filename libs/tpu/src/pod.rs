use serde_json::Value;
use slicegate_k8s::Quantity;
use slicegate_k8s::affinity::{NODE_TERMS, node_terms, only_value, required_keys};
use slicegate_kit::object::{checked_items, items, text_in};
use slicegate_kit::{FieldPath, Finding};

use crate::codes::{CHIPS_PER_POD, VARIABLE_TOO_LONG};
use crate::keys::{ACCELERATOR, KUEUE_PODSET_PREFIX, KUEUE_TOPOLOGY_GATE, TPU_RESOURCE};
use crate::names::{ADDRESSES_VARIABLE, HOSTNAMES_VARIABLE, MAX_VARIABLE_BYTES, Peers};
use crate::{catalog, check_filled_in, env};

/// A pod or pod template that asks for TPU chips.
#[derive(Debug)]
pub struct TpuPod<'a> {
    pod: &'a Value,
    /// Where the pod is in the admitted object.
    pub path: FieldPath,
    /// Never empty.
    pub containers: Vec<TpuContainer>,
}

/// A container with a non-zero TPU request or limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TpuContainer {
    /// Its place in `spec.containers`.
    pub index: usize,
    pub request: Option<u64>,
    pub limit: Option<u64>,
}

/// Whether a container of the pod or template asks for TPUs, be the amount readable or not.
pub fn requests_tpu(pod: &Value) -> bool {
    items(&pod["spec"]["containers"]).iter().any(|container| {
        ["requests", "limits"].iter().any(|side| {
            let amount = &container["resources"][side][TPU_RESOURCE];
            !amount.is_null() && Quantity::from_json(amount) != Ok(Quantity::default())
        })
    })
}

impl TpuContainer {
    pub fn chips(&self) -> u64 {
        self.request.filter(|chips| *chips > 0).or(self.limit).unwrap_or(0)
    }
}

impl<'a> TpuPod<'a> {
    /// Gives `None` for a pod that asks for no chips.
    pub fn read(pod: &'a Value, path: &FieldPath) -> Result<Option<Self>, Finding> {
        let mut found = Self { pod, path: path.clone(), containers: Vec::new() };
        let containers = checked_items(&pod["spec"]["containers"], &path.join("/spec/containers"))?;
        for (index, container) in containers.iter().enumerate() {
            let chips =
                |side| found.read_chips(&container["resources"][side][TPU_RESOURCE], index, side);
            let container =
                TpuContainer { index, request: chips("requests")?, limit: chips("limits")? };
            if container.chips() > 0 {
                found.containers.push(container);
            }
        }
        Ok(Some(found).filter(|found| !found.containers.is_empty()))
    }

    fn read_chips(&self, amount: &Value, index: usize, side: &str) -> Result<Option<u64>, Finding> {
        if amount.is_null() {
            return Ok(None);
        }
        let fault = match Quantity::from_json(amount).map(|chips| chips.whole().map(u64::try_from))
        {
            Ok(Some(Ok(chips))) => return Ok(Some(chips)),
            Ok(_) => "not a whole number of chips".into(),
            Err(error) => error.to_string(),
        };
        let path = self.chips_path(index, side);
        check_filled_in(&path, amount.as_str().unwrap_or_default())?;
        Err(CHIPS_PER_POD
            .error(&path, format!("{path} is {amount}, which is {fault}."))
            .with_fix("Set it to the chips of one host, such as 4."))
    }

    /// The path of a container's TPU amount; `side` is `requests` or `limits`.
    pub fn chips_path(&self, index: usize, side: &str) -> FieldPath {
        self.path.join("/spec/containers").index(index).key("resources").key(side).key(TPU_RESOURCE)
    }

    /// Where the first TPU container states its chips.
    pub fn first_chips_path(&self) -> FieldPath {
        let first = &self.containers[0];
        self.chips_path(first.index, if first.limit.is_some() { "limits" } else { "requests" })
    }

    pub fn chips(&self) -> u64 {
        self.containers.iter().fold(0, |sum, container| sum.saturating_add(container.chips()))
    }

    pub fn container_path(&self, container: &TpuContainer) -> FieldPath {
        self.path.join("/spec/containers").index(container.index)
    }

    pub fn env(&self, container: &TpuContainer) -> &'a [Value] {
        items(&self.pod["spec"]["containers"][container.index]["env"])
    }

    pub fn has_worker_per_container(&self) -> bool {
        self.generation().is_some_and(|known| known.has_worker_per_container)
    }

    /// The catalog's entry for the accelerator that the pod selects.
    pub fn generation(&self) -> Option<&'static catalog::Accelerator> {
        catalog::generation(self.accelerator().ok()??.0)
    }

    /// Denies, at the group's name, a slice whose list of peers is too long for one variable.
    pub fn check_list_sizes(&self, peers: &Peers, group_path: &FieldPath) -> Result<(), Finding> {
        let addresses = self
            .has_worker_per_container()
            .then(|| (ADDRESSES_VARIABLE, peers.addresses_bytes(self.containers.len() as u32)));
        let is_ours = |name| {
            let mut containers = self.containers.iter().enumerate();
            containers
                .any(|(position, container)| !env::is_set(self.env(container), name, position))
        };
        let mut lists =
            addresses.into_iter().chain([(HOSTNAMES_VARIABLE, peers.hostnames_bytes())]);
        let too_long =
            lists.find(|(name, bytes)| *bytes > MAX_VARIABLE_BYTES as u64 && is_ours(name));
        let Some((name, bytes)) = too_long else { return Ok(()) };
        let problem = format!(
            "{group_path} makes {name} {bytes} bytes long for {} hosts, but Linux starts no container with a variable over {MAX_VARIABLE_BYTES} bytes (128 KiB).",
            peers.hosts
        );
        Err(VARIABLE_TOO_LONG
            .error(group_path, problem)
            .with_fix("Shorten the names of the group and the cluster, which each entry repeats."))
    }

    pub fn selector_path(&self, key: &str) -> FieldPath {
        self.path.join("/spec/nodeSelector").key(key)
    }

    /// The one value that the pod demands of a node label, by selector or by required affinity.
    pub fn node_label(&self, key: &str) -> Result<Option<(&'a str, FieldPath)>, Finding> {
        let selectors = self.path.join("/spec/nodeSelector");
        if let Some(value) = text_in(&self.pod["spec"]["nodeSelector"], &selectors, key)? {
            return Ok(Some((value, selectors.key(key))));
        }
        // Terms are alternatives, so a value is certain only if all of them demand it.
        let mut demands = self.node_terms().iter().map(|term| only_value(term, key));
        let Some(Some((index, value))) = demands.next() else { return Ok(None) };
        let all_agree = demands.all(|other| other.is_some_and(|(_, other)| other == value));
        let path =
            self.path.join(NODE_TERMS).join("/0/matchExpressions").index(index).join("/values/0");
        Ok(all_agree.then_some((value, path)))
    }

    /// The terms of the pod's required node affinity.
    pub fn node_terms(&self) -> &'a [Value] {
        node_terms(self.pod)
    }

    pub fn accelerator(&self) -> Result<Option<(&'a str, FieldPath)>, Finding> {
        self.node_label(ACCELERATOR)
    }

    /// The node labels under `prefix` that the pod demands, with any value.
    pub(crate) fn selected_keys(
        &self,
        prefix: &'static str,
    ) -> impl Iterator<Item = (&'a str, FieldPath)> {
        let selectors = self.pod["spec"]["nodeSelector"].as_object().into_iter().flatten();
        let by_selector = selectors
            .filter(move |(key, _)| key.starts_with(prefix))
            .map(|(key, _)| (key.as_str(), self.selector_path(key)));
        let terms = self.node_terms();
        let by_affinity = terms.first().into_iter().flat_map(required_keys);
        let by_affinity = by_affinity
            .filter(move |(_, key)| key.starts_with(prefix))
            .filter(|(_, key)| {
                terms.iter().all(|term| required_keys(term).any(|(_, other)| other == *key))
            })
            .map(|(index, key)| {
                let expressions = self.path.join(NODE_TERMS).join("/0/matchExpressions");
                (key, expressions.index(index).key("key"))
            });
        by_selector.chain(by_affinity)
    }

    pub(crate) fn selects(&self, key: &'static str) -> bool {
        self.selected_keys(key).any(|(selected, _)| selected == key)
    }

    pub(crate) fn annotation(&self, key: &str) -> Result<Option<(&'a str, FieldPath)>, Finding> {
        let annotations = &self.pod["metadata"]["annotations"];
        if annotations.is_null() {
            return Ok(None);
        }
        let path = self.path.join("/metadata/annotations");
        Ok(text_in(annotations, &path, key)?.map(|text| (text, path.key(key))))
    }

    /// Whether the pod asks for Kueue's topology-aware scheduling, or waits for it.
    pub fn is_placed_by_kueue(&self) -> bool {
        let pod = self.pod;
        let mut annotations = pod["metadata"]["annotations"].as_object().into_iter().flatten();
        annotations.any(|(key, _)| {
            key.strip_prefix(KUEUE_PODSET_PREFIX).is_some_and(|rest| rest.contains("topology"))
        }) || items(&pod["spec"]["schedulingGates"])
            .iter()
            .any(|gate| gate["name"] == KUEUE_TOPOLOGY_GATE)
    }

    /// The pod or template itself.
    pub fn object(&self) -> &'a Value {
        self.pod
    }
}
