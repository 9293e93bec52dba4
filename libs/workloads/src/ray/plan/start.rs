//! A worker's `ray start` command.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use slicegate_k8s::Quantity;
use slicegate_tpu::keys::TPU_RESOURCE;

use super::cluster::Cluster;

/// Options that take `true` or `false` as a value. For all others, `true` is the bare flag.
const BOOLEAN_VALUED: [&str; 3] = ["log-color", "include-dashboard", "include-log-monitor"];

pub(super) struct Command {
    options: BTreeMap<String, String>,
}

impl Command {
    /// `resources` are those of the Ray container.
    pub fn new(cluster: &Cluster, group: &Value, resources: &Value) -> Self {
        let mut command = Self { options: texts(&group["rayStartParams"]) };
        command.set_group_resources(&group["resources"]);
        let labels = texts(&group["labels"]);
        if !labels.is_empty() {
            let pairs: Vec<_> =
                labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
            command.options.insert("labels".into(), pairs.join(","));
        }
        command.options.insert("block".into(), "true".into());
        let limits = &resources["limits"];
        let gpus = entries(limits).find(|(key, _)| key.ends_with("gpu"));
        for (option, value) in [
            ("address", Some(cluster.head_address())),
            ("metrics-export-port", Some("8080".into())),
            ("dashboard-agent-listen-port", Some("52365".into())),
            (
                "num-cpus",
                rounded(&limits["cpu"]).or_else(|| rounded(&resources["requests"]["cpu"])),
            ),
            ("memory", rounded(&limits["memory"])),
            ("num-gpus", gpus.and_then(|(_, amount)| rounded(amount))),
        ] {
            if let Some(value) = value {
                command.options.entry(option.into()).or_insert(value);
            }
        }
        command.add_tpus(&limits[TPU_RESOURCE]);
        command
    }

    pub fn get(&self, option: &str) -> Option<&str> {
        self.options.get(option).map(String::as_str)
    }

    pub fn line(&self) -> String {
        let flags = self.options.iter().map(|(option, value)| {
            match (value.to_lowercase().as_str(), BOOLEAN_VALUED.contains(&option.as_str())) {
                ("true", false) => format!(" --{option} "),
                ("false", false) => String::new(),
                _ => format!(" --{option}={value} "),
            }
        });
        format!("ray start {}", flags.collect::<String>())
    }

    fn set_group_resources(&mut self, resources: &Value) {
        let mut custom = Map::new();
        for (name, amount) in entries(resources) {
            let option = match name.to_lowercase().as_str() {
                "cpu" => "num-cpus",
                "memory" => "memory",
                lower if lower.ends_with("gpu") => "num-gpus",
                _ => {
                    custom.extend(number(amount).map(|amount| (name.clone(), amount)));
                    continue;
                }
            };
            self.options.insert(option.into(), rounded(amount).unwrap_or_else(|| "0".into()));
        }
        if !custom.is_empty() {
            self.set_custom_resources(custom);
        }
    }

    fn add_tpus(&mut self, limit: &Value) {
        let own = self.get("resources").map_or("{}", |text| text.trim_matches(['\'', '"', '`']));
        if let (Ok(mut custom), Some(chips)) =
            (serde_json::from_str::<Map<_, _>>(own), number(limit))
            && chips != 0
            && !custom.contains_key("TPU")
        {
            custom.insert("TPU".into(), chips);
            self.set_custom_resources(custom);
        }
    }

    fn set_custom_resources(&mut self, mut custom: Map<String, Value>) {
        custom.sort_keys();
        self.options.insert("resources".into(), format!("'{}'", Value::Object(custom)));
    }
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn texts(map: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    entries(map).map(|(key, value)| (key.clone(), text(value))).collect()
}

/// A quantity above zero, rounded up to whole units.
fn rounded(amount: &Value) -> Option<String> {
    let nanos = u128::try_from(Quantity::from_json(amount).ok()?.nanos()).ok()?;
    (nanos > 0).then(|| nanos.div_ceil(1_000_000_000).to_string())
}

fn number(amount: &Value) -> Option<Value> {
    let amount = Quantity::from_json(amount).ok()?;
    Some(amount.whole().map_or_else(|| json!(amount.nanos() as f64 / 1e9), Value::from))
}
