//! From the ConfigMap to the pools that it declares.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use slicegate_kit::names::{is_dns_label, is_label_key, is_label_value};
use slicegate_tpu::keys::{ACCELERATOR, NODE_POOL, PARTITION_PREFIX, TOPOLOGY};
use slicegate_tpu::provisioning::labels::MANAGER;
use slicegate_tpu::provisioning::{Labels, Reservation};
use slicegate_tpu::{Topology, catalog, hosts_in};

use super::format::{self, Range};
use crate::event::ObjectRef;
use crate::pool::{NodeOptions, Pool, PoolShape, PoolSpec, default_policy};
use crate::settings::{ProvisionerSettings, segment};

pub const CONFIG_MAP: &str = "tpu-provisioner-static-nodepools-config";

/// Static pools have the labels of Google's provisioner, so either can take over from the other.
pub const STATIC_MANAGER: &str = "tpu-provisioner";
const STATIC: &str = "tpu-provisioner-static-nodepool";
const POOL_ID: &str = "provisioner-nodepool-id";
const TOPOLOGY_LABEL: &str = "topology";

const MAX_NAME: usize = 40;
const MAX_POOLS: usize = 10_000;

pub type StaticPool = PoolSpec<Declaration>;

/// What the ConfigMap says of a pool, beside what is sent to GKE.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The reservation's path without the cluster's own project, which GKE may or may not repeat.
    pub subblock: String,
    pub recreates_on_error: bool,
    /// The default differs between releases of Google's provisioner, so only a stated one counts.
    pub states_max_pods: bool,
}

#[derive(Debug)]
pub struct Declared {
    pub subject: ObjectRef,
    pub pools: BTreeMap<String, StaticPool>,
    /// While there is one, `pools` may lack what is meant to stay, and nothing is deleted.
    pub faults: Vec<String>,
}

pub fn is_static(pool: &Pool) -> bool {
    let has = |key, value: &str| pool.labels.get(key).is_some_and(|found| found == value);
    has(STATIC, "true") && has(MANAGER, STATIC_MANAGER)
}

/// A reservation's path, in the form of [`Declaration::subblock`].
pub fn local_path<'a>(path: &'a str, settings: &ProvisionerSettings) -> &'a str {
    let own = |project| {
        path.strip_prefix("projects/")?.strip_prefix(project)?.strip_prefix("/reservations/")
    };
    settings.api.project.as_deref().and_then(own).unwrap_or(path)
}

impl Declared {
    pub fn of(config_map: &Value, settings: &ProvisionerSettings) -> Self {
        let subject = ObjectRef::of("ConfigMap", config_map);
        let mut declared = Self { subject, pools: BTreeMap::new(), faults: Vec::new() };
        match format::read(&config_map["data"]) {
            Ok(ranges)
                if ranges.iter().map(|range| range.numbers.len()).sum::<usize>() > MAX_POOLS =>
            {
                declared.faults.push(format!("it declares over {MAX_POOLS} pools"));
            }
            Ok(ranges) => declared.add(&ranges, settings),
            Err(fault) => declared.faults.push(fault),
        }
        declared
    }

    fn add(&mut self, ranges: &[Range], settings: &ProvisionerSettings) {
        let mut all = Vec::new();
        for range in ranges {
            match range
                .numbers
                .clone()
                .map(|number| pool(range, number, settings))
                .collect::<Result<Vec<_>, _>>()
            {
                Ok(pools) => all.extend(pools),
                Err(why) => self.faults.push(format!("for block {:?}, {why}", range.block)),
            }
        }
        // Which of two is meant cannot be told, so neither is made.
        let keys = |pool: &StaticPool| {
            [format!("the name {}", pool.name), format!("the sub-block {}", pool.owner.subblock)]
        };
        let mut seen = BTreeSet::new();
        let repeated: BTreeSet<_> =
            all.iter().flat_map(keys).filter(|key| !seen.insert(key.clone())).collect();
        self.faults.extend(repeated.iter().map(|key| format!("{key} comes twice")));
        all.retain(|pool| !keys(pool).iter().any(|key| repeated.contains(key)));
        self.pools = all.into_iter().map(|pool| (pool.name.clone(), pool)).collect();
    }
}

fn pool(range: &Range, number: u16, settings: &ProvisionerSettings) -> Result<StaticPool, String> {
    let Range { config, block, .. } = range;
    let subblock = format!("{block}-subblock-{number:04}");
    let prefix = config.nodepool_prefix.as_deref().filter(|prefix| !prefix.is_empty());
    let name = prefix.map_or_else(|| subblock.clone(), |prefix| format!("{prefix}-{number:04}"));
    if name.len() > MAX_NAME || !is_dns_label(&name) || !name.starts_with(char::is_alphabetic) {
        return Err(format!(
            "the pool's name would be {name:?}; GKE takes {MAX_NAME} lowercase letters, digits and dashes, with a \
             letter first, so set another nodepoolPrefix"
        ));
    }
    let reservation = reservation(range, subblock, settings)?;
    let Hardware { machine_type, accelerator, chips_per_host, topology, hosts } = hardware(range)?;
    let policy = config.placement_policy.clone().filter(|name| !name.is_empty());
    if range.is_for_slices && policy.is_none() {
        return Err("placementPolicy is not set".into());
    }
    let defaults = NodeOptions::of(&settings.node);
    let options = NodeOptions {
        max_pods: config.max_pods_per_node.unwrap_or(defaults.max_pods),
        secure_boot: config.shielded_secure_boot.unwrap_or(defaults.secure_boot),
        integrity_monitoring: config.shielded_integrity_monitoring.unwrap_or(true),
        auto_repair: config.enable_autorepair.unwrap_or(true),
        upgrades_in_place: true,
        ..defaults
    };
    if !(8..=512).contains(&options.max_pods) {
        return Err(format!("maxPodsPerNode is {}; expected 8 to 512", options.max_pods));
    }
    let selected = own_labels(config.node_labels.clone().unwrap_or_default(), &topology)?;
    let ours = [(MANAGER, STATIC_MANAGER), (STATIC, "true"), (POOL_ID, &name)];
    let labels = with(selected.clone(), &ours);
    let partition = format!("{PARTITION_PREFIX}{topology}-id");
    let of_gke = [
        (NODE_POOL, &*name),
        (ACCELERATOR, accelerator),
        (TOPOLOGY, &topology),
        (&partition, &name),
    ];
    Ok(PoolSpec {
        owner: Declaration {
            subblock: local_path(&reservation, settings).into(),
            recreates_on_error: config
                .lifecycle
                .and_then(|it| it.recreate_on_error)
                .unwrap_or(true),
            states_max_pods: config.max_pods_per_node.is_some(),
        },
        shape: PoolShape {
            machine_type,
            placement: (hosts > 1).then(|| topology.clone()),
            policy: policy.or_else(|| default_policy(accelerator, &topology)).filter(|_| hosts > 1),
            reservation: Some(reservation),
            networks: settings.node.networks.clone(),
            options,
            ..PoolShape::default()
        },
        node_labels: with(labels.clone(), &of_gke),
        doubts: Vec::new(),
        name,
        accelerator,
        topology,
        hosts,
        chips_per_host,
        labels,
        selected,
    })
}

fn with(mut labels: Labels, more: &[(&str, &str)]) -> Labels {
    labels.extend(more.iter().map(|(key, value)| (key.to_string(), value.to_string())));
    labels
}

fn own_labels(labels: Labels, topology: &str) -> Result<Labels, String> {
    for (key, value) in &labels {
        if [STATIC, POOL_ID, TOPOLOGY_LABEL].contains(&key.as_str())
            || key.starts_with("google.com/")
        {
            return Err(format!("nodeLabels has {key}, which only the provisioner sets"));
        } else if !is_label_key(key) || !is_label_value(value) {
            return Err(format!("nodeLabels has {key:?}: {value:?}, which is no valid label"));
        }
    }
    Ok(with(labels, &[(TOPOLOGY_LABEL, topology)]))
}

fn reservation(
    range: &Range,
    subblock: String,
    settings: &ProvisionerSettings,
) -> Result<String, String> {
    let checked = |field: &str, text: &str| {
        segment(text).map_err(|why| format!("{field} is {text:?}: {why}"))
    };
    let project = range.project.as_ref().or(settings.api.project.as_ref());
    let reservation = Reservation {
        name: checked("the reservation's name", &range.reservation)?,
        project: project.map(|project| checked("project", project)).transpose()?,
        block: Some(checked("the block's name", &range.block)?),
        subblock: Some(subblock),
    };
    Ok(reservation.to_string())
}

struct Hardware {
    machine_type: String,
    accelerator: &'static str,
    chips_per_host: u64,
    topology: String,
    hosts: u32,
}

/// A pool is replaced by deleting it first, so what GKE would refuse must be caught here.
fn hardware(Range { config, is_for_slices, .. }: &Range) -> Result<Hardware, String> {
    let machine_type = config.machine_type.clone().ok_or("machineType is not set")?;
    let (known, chips_per_host) = catalog::of_machine_type(&machine_type)
        .ok_or_else(|| format!("machineType is {machine_type:?}, which is no known TPU machine"))?;
    let is_its_own =
        |name: &str| name == known.name || catalog::is_dynamic(name) && known.has_dynamic_slices;
    if let Some(other) = config.accelerator.as_ref().filter(|name| !is_its_own(name)) {
        return Err(format!("accelerator is {other:?}, but {machine_type} has {}", known.name));
    }
    let text = config.topology.as_deref().ok_or("topology is not set")?;
    let topology: Topology =
        text.parse().map_err(|why| format!("topology is {text:?}, which {why}"))?;
    known
        .host_sizes_for(&topology)
        .map_err(|why| format!("{} has no topology {text}: {why}", known.name))?;
    let hosts = hosts_in(&topology, chips_per_host).map_err(|why| why.to_string())?;
    if let Some(count) = config.node_count.filter(|count| *count != hosts) {
        return Err(format!(
            "nodeCount is {count}, but {text} has {hosts} hosts of {machine_type}"
        ));
    }
    let fits_a_slice = known.has_dynamic_slices
        && chips_per_host == 4
        && topology.chips() <= catalog::CHIPS_IN_DYNAMIC_POOL;
    if *is_for_slices && !fits_a_slice {
        return Err("gscSubblocks takes only tpu7x-standard-4t, up to 4x4x4".into());
    }
    Ok(Hardware {
        machine_type,
        accelerator: known.name,
        chips_per_host,
        topology: text.into(),
        hosts,
    })
}
