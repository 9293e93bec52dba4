use serde_json::Value;
use slicegate_kit::object::{checked_items, items, text_in};
use slicegate_kit::{FieldPath, Finding, Quantity};

use crate::keys::{ACCELERATOR, HOSTS_OVERRIDE, TOPOLOGY, TPU_RESOURCE};
use crate::names::{ADDRESSES_VARIABLE, HOSTNAMES_VARIABLE, MAX_VARIABLE_BYTES, Peers};
use crate::{MAX_HOSTS, Topology, TopologyError, catalog, env, hosts_in};

const NODE_TERMS: &str =
    "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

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
        Err(Finding::error(&path, format!("{path} is {amount}, which is {fault}."))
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
        matches!(self.accelerator(), Ok(Some((name, _))) if catalog::has_worker_per_container(name))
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
        Err(Finding::error(group_path, problem)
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
        let mut demands = self.node_terms().iter().map(|term| demanded(term, key));
        let Some(Some((index, value))) = demands.next() else { return Ok(None) };
        let all_agree = demands.all(|other| other.is_some_and(|(_, other)| other == value));
        let path =
            self.path.join(NODE_TERMS).join("/0/matchExpressions").index(index).join("/values/0");
        Ok(all_agree.then_some((value, path)))
    }

    /// The terms of the pod's required node affinity.
    pub fn node_terms(&self) -> &'a [Value] {
        items(NODE_TERMS.split('/').skip(1).fold(self.pod, |value, key| &value[key]))
    }

    pub fn accelerator(&self) -> Result<Option<(&'a str, FieldPath)>, Finding> {
        self.node_label(ACCELERATOR)
    }

    pub fn topology(&self) -> Result<Option<(Topology, FieldPath)>, Finding> {
        let Some((text, path)) = self.node_label(TOPOLOGY)? else { return Ok(None) };
        text.parse().map(|topology| Some((topology, path.clone()))).map_err(|error| {
            let fix = match &error {
                TopologyError::Misspelled(right) => format!("Write {right}."),
                _ => "Write the slice's shape, such as 4x4 or 2x2x2.".into(),
            };
            Finding::error(&path, format!("{path} is {text:?}, which {error}.")).with_fix(fix)
        })
    }

    /// The host count that a sub-slice states for itself.
    pub fn stated_hosts(&self) -> Result<Option<u32>, Finding> {
        let annotations = self.path.join("/metadata/annotations");
        let stated = text_in(&self.pod["metadata"]["annotations"], &annotations, HOSTS_OVERRIDE)?;
        let Some(text) = stated else { return Ok(None) };
        let hosts = text.parse().ok().filter(|hosts| (1..=MAX_HOSTS).contains(hosts));
        hosts.map(Some).ok_or_else(|| {
            let path = annotations.key(HOSTS_OVERRIDE);
            Finding::error(
                &path,
                format!("{path} is {text:?}, which is not a host count from 1 to {MAX_HOSTS}."),
            )
            .with_fix("Set it to the hosts of the sub-slice, or remove it.")
        })
    }

    /// The hosts in the pod's slice, or `None` if nothing in the pod tells.
    pub fn hosts(&self) -> Result<Option<u32>, Finding> {
        let topology = self.topology()?;
        if let Some(hosts) = self.stated_hosts()? {
            return Ok(Some(hosts));
        }
        let Some((topology, topology_path)) = topology else { return Ok(None) };
        hosts_in(&topology, self.chips()).map(Some).map_err(|error| {
            let (path, fix) = match error.has_too_many_hosts() {
                true => (topology_path, "Use a smaller topology.".into()),
                false => (self.first_chips_path(), self.chips_advice(&topology)),
            };
            Finding::error(&path, format!("{path} cannot make a slice: {error}.")).with_fix(fix)
        })
    }

    fn chips_advice(&self, topology: &Topology) -> String {
        let accelerator =
            self.accelerator().ok().flatten().and_then(|(name, _)| catalog::find(name));
        match accelerator.and_then(|known| known.host_sizes_for(topology).ok()?.first()) {
            Some(chips) => {
                format!("Ask for {} per pod, or change the topology.", crate::count(*chips, "chip"))
            }
            None => "Ask for the chips of one host in each pod, or change the topology.".into(),
        }
    }

    /// The denial for a pod that names no topology.
    pub fn missing_topology(&self) -> Finding {
        let path = self.selector_path(TOPOLOGY);
        Finding::error(
            &path,
            format!("{path} is not set, so the number of hosts in the slice is unknown."),
        )
        .with_fix("Add that selector with the slice's shape, such as 4x4.")
    }
}

/// The single value that a node selector term demands of `key`, and the expression's index.
fn demanded<'a>(term: &'a Value, key: &str) -> Option<(usize, &'a str)> {
    items(&term["matchExpressions"]).iter().enumerate().find_map(|(index, expression)| match items(
        &expression["values"],
    ) {
        [only] if expression["key"] == key && expression["operator"] == "In" => {
            Some((index, only.as_str()?))
        }
        _ => None,
    })
}
