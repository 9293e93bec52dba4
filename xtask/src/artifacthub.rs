//! A package for each policy, in the layout that Artifact Hub indexes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::output::{Addresses, Files, NOTICE, yaml_file};
use crate::policy::PolicyRegistration;
use crate::{kubewarden, settings};

pub const FOLDER: &str = "artifacthub";

pub fn files(root: &Path, policy: &PolicyRegistration, addresses: &Addresses) -> Result<Files> {
    let folder = Path::new(FOLDER).join(&policy.name).join(policy.version());
    let path = folder.join("artifacthub-pkg.yml");
    let title = policy.annotation("io.artifacthub.displayName").unwrap_or(&policy.name);
    let key = "io.kubewarden.policy.description";
    let description = policy
        .annotation(key)
        .with_context(|| format!("policies/{}/metadata.yml has no {key}", policy.name))?;
    let keywords = policy.annotation("io.artifacthub.keywords").unwrap_or_default();
    let keywords: Vec<_> = keywords.split(',').map(str::trim).filter(|k| !k.is_empty()).collect();
    let mut package = json!({
        "version": policy.version(),
        "name": format!("slicegate-{}", policy.name),
        "displayName": title,
        "createdAt": created_at(&root.join(&path)),
        "description": description,
        "license": env!("CARGO_PKG_LICENSE"),
        "keywords": keywords,
        "containersImages": [{"name": "policy", "image": policy.image(&addresses.registry)}],
        "annotations": annotations(policy)?,
    });
    if let Some(url) = &addresses.repository {
        package["homeURL"] = json!(url);
        package["links"] = json!([{"name": "source", "url": url}]);
    }
    let manifest = kubewarden::manifest(policy, addresses)?;
    let readme = format!(
        "<!-- {NOTICE} -->\n# {title}\n\n{description}\n\n## Settings\n\n{}\n## Install\n\n\
         Apply this to a cluster that runs Kubewarden.\n\n```yaml\n{}```\n",
        settings::table(&policy.schema),
        manifest.split_once('\n').map_or("", |(_notice, documents)| documents),
    );
    Ok([(path, yaml_file(&[package])?), (folder.join("README.md"), readme)].into())
}

/// When this version was first generated, so that generating again changes nothing.
fn created_at(package: &Path) -> String {
    let stored = || {
        let package: Value = serde_saphyr::from_str(&fs::read_to_string(package).ok()?).ok()?;
        Some(package["createdAt"].as_str()?.to_owned())
    };
    stored().unwrap_or_else(|| format!("{:.0}", jiff::Timestamp::now()))
}

fn annotations(policy: &PolicyRegistration) -> Result<Value> {
    let mut annotations = json!({
        "kubewarden/mutation": policy.mutating.to_string(),
        "kubewarden/rules": serde_saphyr::to_string(&policy.rules)?,
    });
    if let Some(resources) = policy.annotation("io.artifacthub.resources") {
        annotations["kubewarden/resources"] = json!(resources);
    }
    if !policy.context_aware_resources.is_empty() {
        annotations["kubewarden/contextAwareResources"] =
            json!(serde_saphyr::to_string(&policy.context_aware_resources)?);
    }
    Ok(annotations)
}
