//! The flags that choose policies and their settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use slicegate_manifests::read_config;

use super::input;
use crate::admission::{Chain, Policy, PolicyOptions};
use crate::context::ContextSource;
use crate::engine::{Engine, EngineOptions, Metadata};
use crate::oci::RegistryAccess;
use crate::{builtin, source};

#[derive(clap::Args)]
pub struct PolicyArgs {
    /// Apply only this policy: a built-in's name, a module's path or a URI; repeatable
    #[arg(long, value_name = "NAME|PATH|URI")]
    policy: Vec<String>,

    /// YAML or JSON that maps a policy's name to its settings
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,

    #[command(flatten)]
    access: RegistryAccess,
}

impl PolicyArgs {
    pub async fn load(mut self, context: Arc<dyn ContextSource>) -> Result<Chain> {
        let (file, bytes) =
            self.settings.as_deref().map(input::read).transpose()?.unwrap_or_default();
        let settings: BTreeMap<String, Value> = read_config(&file, &bytes)?;
        let built_in = || builtin::all().iter().map(|builtin| builtin.name);
        if self.policy.is_empty() {
            self.policy = built_in().map(String::from).collect();
        }

        let engine = Engine::new(EngineOptions { slots: 1, ..EngineOptions::default() })?;
        let mut policies = Vec::new();
        for reference in &self.policy {
            let wasm = source::read(reference, &self.access.registries).await?;
            let module =
                engine.load_on_demand(&wasm).with_context(|| format!("cannot load {reference}"))?;
            let name = name_of(reference, module.metadata());
            let settings = settings.get(&name).cloned().unwrap_or_default();
            let images = self.access.image_configs();
            let options = PolicyOptions { settings, images, ..PolicyOptions::default() };
            policies.push(Policy::new(&name, module, options, context.clone()).await?);
        }

        // Settings for a built-in that is not in use are fine: one file can serve every run.
        let mut known: Vec<&str> = policies.iter().map(Policy::name).collect();
        built_in().for_each(|name| known.push(name));
        known.sort_unstable();
        known.dedup();
        if let Some(name) = settings.keys().find(|name| !known.contains(&name.as_str())) {
            bail!("{file} has settings for {name:?}, but the policies are {}", known.join(", "));
        }
        Ok(Chain::new(policies))
    }
}

/// The title in the module's metadata, or else the name of its file.
pub fn name_of(reference: &str, metadata: &Metadata) -> String {
    let stem = || Path::new(reference).file_stem()?.to_str();
    metadata.about("title").or_else(stem).unwrap_or(reference).into()
}
