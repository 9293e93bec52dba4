//! The ConfigMap as it is written, in both of its formats. Every unknown key is an error, since a
//! mistyped one would otherwise read as a wish to delete or replace pools.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const RESERVATIONS: &str = "reservations";
/// The name of the shared settings in each format.
const DEFAULTS: [&str; 2] = ["nodepoolConfig", "defaultNodepoolConfig"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ReservationEntry {
    name: String,
    /// For a reservation that another project shares.
    project: Option<String>,
    gsc_blocks: Option<Vec<BlockEntry>>,
    gsc_subblocks: Option<Vec<SubblocksEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct BlockEntry {
    name: String,
    subblocks: String,
    nodepool_prefix: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct SubblocksEntry {
    block: String,
    subblocks: String,
    nodepool_config: Option<PoolConfig>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PoolConfig {
    pub nodepool_prefix: Option<String>,
    pub machine_type: Option<String>,
    pub accelerator: Option<String>,
    pub topology: Option<String>,
    pub node_count: Option<u32>,
    pub node_labels: Option<BTreeMap<String, String>>,
    pub placement_policy: Option<String>,
    pub max_pods_per_node: Option<u32>,
    pub shielded_secure_boot: Option<bool>,
    pub shielded_integrity_monitoring: Option<bool>,
    pub enable_autorepair: Option<bool>,
    pub lifecycle: Option<Lifecycle>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Lifecycle {
    pub recreate_on_error: Option<bool>,
}

/// Sub-blocks of one block, whichever format declared them.
pub struct Range {
    pub project: Option<String>,
    pub reservation: String,
    pub block: String,
    pub numbers: RangeInclusive<u16>,
    pub config: PoolConfig,
    /// It is in the format of `static-np-provisioner`, which makes only pools for Slices.
    pub is_for_slices: bool,
}

impl PoolConfig {
    fn over(self, defaults: &Self) -> Self {
        let defaults = defaults.clone();
        Self {
            nodepool_prefix: self.nodepool_prefix.or(defaults.nodepool_prefix),
            machine_type: self.machine_type.or(defaults.machine_type),
            accelerator: self.accelerator.or(defaults.accelerator),
            topology: self.topology.or(defaults.topology),
            node_count: self.node_count.or(defaults.node_count),
            node_labels: self.node_labels.or(defaults.node_labels),
            placement_policy: self.placement_policy.or(defaults.placement_policy),
            max_pods_per_node: self.max_pods_per_node.or(defaults.max_pods_per_node),
            shielded_secure_boot: self.shielded_secure_boot.or(defaults.shielded_secure_boot),
            shielded_integrity_monitoring: self
                .shielded_integrity_monitoring
                .or(defaults.shielded_integrity_monitoring),
            enable_autorepair: self.enable_autorepair.or(defaults.enable_autorepair),
            lifecycle: self
                .lifecycle
                .filter(|it| it.recreate_on_error.is_some())
                .or(defaults.lifecycle),
        }
    }
}

/// `data` is the ConfigMap's.
pub fn read(data: &Value) -> Result<Vec<Range>, String> {
    let mut keys = data.as_object().into_iter().flat_map(|map| map.keys());
    if let Some(key) = keys.find(|key| *key != RESERVATIONS && !DEFAULTS.contains(&key.as_str())) {
        return Err(format!(
            "the key {key:?} is none of {RESERVATIONS}, {}",
            DEFAULTS.join(" and ")
        ));
    }
    let defaults = match DEFAULTS.map(|key| yaml::<PoolConfig>(data, key)) {
        [Ok(Some(_)), Ok(Some(_))] => {
            return Err(format!("it has both {}", DEFAULTS.join(" and ")));
        }
        [first, second] => first?.or(second?).unwrap_or_default(),
    };
    let reservations =
        yaml::<Vec<ReservationEntry>>(data, RESERVATIONS)?.filter(|list| !list.is_empty());
    let reservations = reservations.ok_or(format!("{RESERVATIONS} is missing or empty"))?;
    let mut ranges = Vec::new();
    for ReservationEntry { name, project, gsc_blocks, gsc_subblocks } in reservations {
        let blocks = gsc_blocks.into_iter().flatten().map(|entry| {
            let own =
                PoolConfig { nodepool_prefix: entry.nodepool_prefix, ..PoolConfig::default() };
            (entry.name, entry.subblocks, own, false)
        });
        let subblocks = gsc_subblocks.into_iter().flatten();
        let subblocks = subblocks
            .map(|it| (it.block, it.subblocks, it.nodepool_config.unwrap_or_default(), true));
        let before = ranges.len();
        for (block, text, own, is_for_slices) in blocks.chain(subblocks) {
            let numbers = numbers(&text).ok_or_else(|| {
                format!("subblocks of block {block:?} is {text:?}; expected 0001, or a rising range like 0001-0004")
            })?;
            let (project, reservation, config) =
                (project.clone(), name.clone(), own.over(&defaults));
            ranges.push(Range { project, reservation, block, numbers, config, is_for_slices });
        }
        if ranges.len() == before {
            return Err(format!("reservation {name:?} has no gscBlocks and no gscSubblocks"));
        }
    }
    Ok(ranges)
}

fn yaml<T: DeserializeOwned>(data: &Value, key: &str) -> Result<Option<T>, String> {
    let Some(text) = data[key].as_str() else { return Ok(None) };
    let options = serde_saphyr::options! { with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| format!("in {key}, {error}"))
}

fn numbers(text: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let number = |text: &str| text.trim().parse().ok().filter(|number| *number <= 9999);
    Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())
}
