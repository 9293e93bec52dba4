use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Addresses;

/// A folder under `policies/` that has a `metadata.yml`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub schema: Value,
    pub rules: Vec<Value>,
    pub mutating: bool,
    pub background_audit: Option<bool>,
    #[serde(default)]
    pub context_aware_resources: Vec<Resource>,
    #[serde(default)]
    pub host_capabilities: Vec<String>,
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
}

impl Policy {
    pub fn read_all(root: &Path) -> Result<Vec<Self>> {
        let folder = root.join("policies");
        let mut policies = Vec::new();
        for entry in fs::read_dir(&folder).with_context(|| folder.display().to_string())? {
            let entry = entry?;
            if entry.path().join("metadata.yml").exists() {
                let name = entry.file_name().to_string_lossy().into_owned();
                policies.push(Self::read(&entry.path(), name)?);
            }
        }
        policies.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(policies)
    }

    fn read(folder: &Path, name: String) -> Result<Self> {
        let place = |file| format!("policies/{name}/{file}");
        let read = |file| fs::read_to_string(folder.join(file)).with_context(|| place(file));
        let metadata: Self = serde_saphyr::from_str(&read("metadata.yml")?)
            .with_context(|| place("metadata.yml"))?;
        let schema = serde_json::from_str(&read("settings.schema.json")?)
            .with_context(|| place("settings.schema.json"))?;
        Ok(Self { name, schema, ..metadata })
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(|value| value.trim())
    }

    pub fn version(&self) -> &str {
        self.annotation("io.kubewarden.policy.version").unwrap_or(env!("CARGO_PKG_VERSION"))
    }

    pub fn image(&self, addresses: &Addresses) -> String {
        format!("{}/{}:v{}", addresses.registry, self.name, self.version())
    }
}
