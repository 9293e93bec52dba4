//! The `--config` file, and the chain of policies that it describes.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use slicegate_kit::names::is_dns_subdomain;

use crate::admission::{Chain, Mode, Policy, PolicyOptions};
use crate::context::{ContextSource, Lookups};
use crate::engine::{Engine, ResourceKind};
use crate::oci::Registries;
use crate::{builtin, source};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "entries")]
    pub policies: Vec<PolicyEntry>,
}

/// The chart's values have a map here, so that mistake gets the right form in answer.
fn entries<'de, D: Deserializer<'de>>(yaml: D) -> Result<Vec<PolicyEntry>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<PolicyEntry>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list, such as [{name: tpu-pod, settings: {lookup: confirm}}]")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list))
        }
    }
    yaml.deserialize_seq(Entries)
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicyEntry {
    /// For `/validate/<name>`, metrics and logs.
    pub name: String,
    /// A built-in's name, a path or a URI. By default, the built-in called `name`.
    pub module: Option<String>,
    #[serde(default)]
    pub settings: Value,
    #[serde(default)]
    pub mode: Mode,
    pub context_aware_resources: Option<Vec<ResourceKind>>,
    pub host_capabilities: Option<Vec<String>>,
}

impl Config {
    pub fn of_builtins(names: &[&str]) -> Self {
        let entry = |name: &&str| PolicyEntry { name: (*name).into(), ..PolicyEntry::default() };
        Self { policies: names.iter().map(entry).collect() }
    }

    /// Paths of modules are taken from the file's own folder.
    pub fn parse(path: &Path, content: &[u8]) -> Result<Self> {
        let mut config: Self = slicegate_manifests::read_config(&path.to_string_lossy(), content)?;
        ensure!(!config.policies.is_empty(), "{} lists no policies", path.display());
        let mut names = BTreeSet::new();
        for PolicyEntry { name, module, context_aware_resources, .. } in &mut config.policies {
            ensure!(
                is_dns_subdomain(name),
                "policy name {name:?} must be lowercase letters, digits, '-' and '.'"
            );
            ensure!(names.insert(name.clone()), "two policies are named {name:?}");
            for ResourceKind { kind, .. } in context_aware_resources.iter().flatten() {
                ensure!(
                    kind.starts_with(|first: char| first.is_ascii_uppercase()),
                    "contextAwareResources of policy {name} has the kind {kind:?}; write it \
                     as in a manifest, such as Pod"
                );
            }
            if let (Some(module), Some(folder)) = (module, path.parent())
                && builtin::find(module).is_none()
                && !module.contains("://")
            {
                *module = folder.join(&module).to_string_lossy().into();
            }
        }
        Ok(config)
    }
}

pub struct Loader {
    pub engine: Engine,
    pub context: Arc<dyn ContextSource>,
    pub default_settings: Value,
    pub registries: Registries,
    pub lookups: Arc<Lookups>,
}

impl Loader {
    pub async fn load(&self, config: &Config) -> Result<Chain> {
        Ok(Chain::new(try_join_all(config.policies.iter().map(|entry| self.policy(entry))).await?))
    }

    async fn policy(&self, entry: &PolicyEntry) -> Result<Policy> {
        let (name, engine) = (&entry.name, self.engine.clone());
        let reference = entry.module.as_ref().unwrap_or(name);
        let module = async {
            let wasm = source::read(reference, &self.registries).await?;
            tokio::task::spawn_blocking(move || engine.load(&wasm)).await?
        };
        let module = module.await.with_context(|| format!("cannot load policy {name}"))?;
        let options = PolicyOptions {
            settings: overlaid(&self.default_settings[reference], &entry.settings),
            mode: entry.mode,
            context_aware_resources: entry.context_aware_resources.clone(),
            host_capabilities: entry.host_capabilities.clone(),
            is_by_tag: source::is_by_tag(reference),
            lookups: self.lookups.clone(),
        };
        Policy::new(name, module, options, self.context.clone()).await
    }
}

fn overlaid(defaults: &Value, own: &Value) -> Value {
    match (defaults, own) {
        (Value::Object(defaults), Value::Object(own)) => {
            defaults.clone().into_iter().chain(own.clone()).collect()
        }
        (defaults, Value::Null) => defaults.clone(),
        (_, own) => own.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_from_another_file_gets_the_right_one_in_answer() {
        for (yaml, expected) in [
            ("policies: {tpu-pod: {}}", "expected a list, such as [{name: tpu-pod"),
            (
                "policies: [{name: a, contextAwareResources: [{apiVersion: v1, kind: pods}]}]",
                "has the kind \"pods\"; write it as in a manifest, such as Pod",
            ),
        ] {
            let error = Config::parse(Path::new("config.yaml"), yaml.as_bytes()).unwrap_err();
            assert!(format!("{error:#}").contains(expected), "{error:#}");
        }
    }
}
