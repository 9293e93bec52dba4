//! The folders under `policies/` that have a `metadata.yml`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
pub use slicegate_registration::PolicyRegistration;

pub fn read_all(root: &Path) -> Result<Vec<PolicyRegistration>> {
    let folder = root.join("policies");
    let mut policies = Vec::new();
    for entry in fs::read_dir(&folder).with_context(|| folder.display().to_string())? {
        let entry = entry?;
        if entry.path().join("metadata.yml").exists() {
            let name = entry.file_name().to_string_lossy().into_owned();
            policies.push(read(&entry.path(), name)?);
        }
    }
    policies.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(policies)
}

fn read(folder: &Path, name: String) -> Result<PolicyRegistration> {
    let place = |file| format!("policies/{name}/{file}");
    let read = |file| fs::read_to_string(folder.join(file)).with_context(|| place(file));
    let metadata: PolicyRegistration =
        serde_saphyr::from_str(&read("metadata.yml")?).with_context(|| place("metadata.yml"))?;
    let schema = serde_json::from_str(&read("settings.schema.json")?)
        .with_context(|| place("settings.schema.json"))?;
    Ok(PolicyRegistration { name, schema, ..metadata })
}
