//! The config of the server that is installed in the cluster.

use serde_json::{Value, json};
use slicegate_kit::object::items;
use slicegate_manifests::read_value;

use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::text::some_of;
use crate::webhooks::webhook_services;

/// Stands for a module's path or URI, which can hold a token.
const OTHER_MODULE: &str = "oci://left-out";

pub struct InstalledConfig {
    /// The entries of the built-in policies, each with the built-in's name as its `module`.
    pub policies: Vec<Value>,
    /// Says where it comes from, and what was left out.
    pub note: String,
}

/// The chart gives its ConfigMap the name of its Service.
pub fn installed_config(snapshot: &Snapshot, settings: &Settings) -> Option<InstalledConfig> {
    webhook_services(snapshot, settings).into_iter().find_map(|(namespace, name)| {
        let entries = entries(snapshot.get("ConfigMap", &namespace, &name)?)?.into_iter();
        let is_built_in = |entry: &Value| settings.builtins.iter().any(|it| entry["module"] == **it);
        let (policies, others): (Vec<_>, Vec<_>) = entries.partition(is_built_in);
        let mut note = format!("The policies and their settings are those of ConfigMap {namespace}/{name}.");
        if !others.is_empty() {
            let names = some_of(others.iter().map(|it| &it["name"]));
            note += &format!(" It also names modules that were not loaded: {names}. To run them, pass it as --config.");
        }
        Some(InstalledConfig { policies, note })
    })
}

/// Of each policy its name and mode, and of a built-in its settings too.
pub(crate) fn entries(config_map: &Value) -> Option<Vec<Value>> {
    let config = read_value("config.yaml", config_map["data"]["config.yaml"].as_str()?).ok()?;
    let entries = items(&config["policies"]).iter().map(|entry| {
        let module = entry["module"].as_str().or(entry["name"].as_str());
        let is_name = |it: &&str| !it.contains(['/', ':', '.']);
        let mut kept = json!({"name": entry["name"], "module": module.filter(is_name).unwrap_or(OTHER_MODULE)});
        let keys: &[_] = if kept["module"] == OTHER_MODULE { &["mode"] } else { &["mode", "settings"] };
        keys.iter().filter(|key| !entry[key].is_null()).for_each(|key| kept[key] = entry[key].clone());
        kept
    });
    Some(entries.collect::<Vec<_>>()).filter(|entries| !entries.is_empty())
}
