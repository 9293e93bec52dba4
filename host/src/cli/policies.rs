//! The flags that choose policies and their settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result, bail};
use serde::Deserialize;
use serde_json::Value;
use slicegate_doctor::{InstalledConfig, RULEBOOK_POLICIES, Snapshot};
use slicegate_kit::Severity;
use slicegate_manifests::{ReadErrorKind, read_config};
use slicegate_pipeline::{Chain, IgnoredCodes, Ignoring, is_applied_unasked};

use super::diagnostic::Diagnostic;
use super::paths::from_here;
use super::{console, input};
use crate::admission::{Policy, PolicyOptions};
use crate::context::{ContextSource, FileContext, Lookups};
use crate::engine::Metadata;
use crate::oci::RegistryAccess;
use crate::server::{Config, PolicyEntry};
use crate::{builtin, source};

#[derive(Clone, clap::Args)]
pub struct PolicyArgs {
    /// Apply only this policy: a built-in's name, a module's path or a URI; repeatable
    #[arg(long, value_name = "NAME|PATH|URI")]
    policy: Vec<String>,

    /// YAML or JSON that maps a policy's name to its settings; it turns on job-key, slice-selector and tpu-limits
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,

    /// The server's config, to run the policies that the cluster runs, in their modes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["policy", "settings"])]
    config: Option<PathBuf>,

    #[command(flatten)]
    access: RegistryAccess,

    /// The entries of the config in the cluster.
    #[arg(skip)]
    installed: Vec<Value>,
}

impl PolicyArgs {
    pub fn new(
        policy: Vec<String>,
        settings: Option<PathBuf>,
        config: Option<PathBuf>,
        access: RegistryAccess,
    ) -> Self {
        Self { policy, settings, config, access, installed: Vec::new() }
    }

    /// Takes the project's settings or config, unless a flag stands in their place.
    pub fn adopt(&mut self, settings: Option<PathBuf>, config: Option<PathBuf>) {
        if self.settings.is_none() && self.config.is_none() {
            self.settings = settings.as_deref().map(from_here);
            self.config = config.as_deref().map(from_here).filter(|_| self.policy.is_empty());
        }
    }

    /// Whether the policies are the user's own choice.
    pub fn chooses(&self) -> bool {
        !self.policy.is_empty() || self.config.is_some()
    }

    pub fn is_given(&self) -> bool {
        self.chooses() || self.settings.is_some()
    }

    /// Takes the cluster's config, and gives the note that says so.
    pub fn follow(&mut self, config: InstalledConfig) -> String {
        self.installed = config.policies;
        config.note
    }

    pub async fn load(
        self,
        context: Arc<dyn ContextSource>,
        ignored: &[String],
    ) -> Result<Chain<Ignoring<Policy>>> {
        let (file, settings) =
            self.settings.as_deref().map(read_settings).transpose()?.unwrap_or_default();
        let entries = self.entries(&settings)?;
        let reference = |entry: &PolicyEntry| entry.module.clone().unwrap_or(entry.name.clone());
        // Other people's modules may have codes of their own.
        if entries.iter().all(|entry| builtin::find(&reference(entry)).is_some()) {
            ignored.iter().try_for_each(|code| slicegate_codes::check(code)).map_err(Error::msg)?;
        }

        let engine = source::engine(1, &self.access.registries)?;
        let lookups = Arc::new(Lookups::new(self.access.clone()));
        let mut policies = Vec::new();
        for entry in entries {
            let reference = reference(&entry);
            let wasm = source::read(&reference, &self.access.registries).await?;
            let module =
                engine.load_on_demand(&wasm).with_context(|| format!("cannot load {reference}"))?;
            let is_installed = !self.installed.is_empty();
            let has_name = is_installed || self.config.is_some();
            let name = if has_name { entry.name } else { name_of(&reference, module.metadata()) };
            let options = PolicyOptions {
                settings: settings.get(&name).cloned().unwrap_or(entry.settings),
                mode: entry.mode,
                context_aware_resources: entry.context_aware_resources,
                host_capabilities: entry.host_capabilities,
                // Without a cluster, `--policy` has nothing to read but the files that it is given.
                is_by_tag: source::is_by_tag(&reference)
                    && (self.config.is_some() || context.is_cluster()),
                lookups: lookups.clone(),
            };
            match Policy::new(&name, module, options, context.clone()).await {
                // The server may be of another version, and that is no reason to give no answer.
                Err(error) if is_installed => {
                    let note = format!("The cluster's policy {name} was left out: {error:#}");
                    console::to_stderr(&Diagnostic::new(Severity::Note, &note).render());
                }
                policy => policies.push(policy?),
            }
        }

        // Settings for a built-in that is not in use are fine: one file can serve every run.
        let mut known: Vec<&str> = policies.iter().map(Policy::name).collect();
        builtin::all().iter().for_each(|builtin| known.push(builtin.name));
        known.sort_unstable();
        known.dedup();
        if let Some(name) = settings.keys().find(|name| !known.contains(&name.as_str())) {
            bail!("{file} has settings for {name:?}, but the policies are {}", known.join(", "));
        }
        let codes = IgnoredCodes::new(ignored);
        let ignoring = |policy| Ignoring { policy, codes: codes.clone() };
        Ok(Chain::new(policies.into_iter().map(ignoring).collect()))
    }

    /// The policies whose findings doctor does not work out itself, with the snapshot as context.
    pub async fn load_for_audit(self, snapshot: &Snapshot) -> Result<Chain<Ignoring<Policy>>> {
        let context = FileContext::default();
        snapshot.referred_objects().for_each(|object| context.insert_copy(object, "default"));
        let mut chain = self.load(Arc::new(context), &[]).await?;
        chain.retain(|each| !RULEBOOK_POLICIES.contains(&each.policy.name()));
        Ok(chain)
    }

    /// The file that the policies or their settings come from.
    pub fn file(&self) -> Option<&Path> {
        self.config.as_deref().or(self.settings.as_deref())
    }

    fn entries(&self, settings: &BTreeMap<String, Value>) -> Result<Vec<PolicyEntry>> {
        if let Some(path) = &self.config {
            return Ok(Config::parse(path, &input::read(path)?.1)?.policies);
        }
        if !self.installed.is_empty() {
            let entries = self.installed.iter().map(PolicyEntry::deserialize);
            return entries
                .collect::<Result<_, _>>()
                .context("cannot read the cluster's config. Pass one as --config");
        }
        let mut names: Vec<&str> = self.policy.iter().map(String::as_str).collect();
        if names.is_empty() {
            names = builtin::all().iter().map(|builtin| builtin.name).collect();
            names.retain(|name| is_applied_unasked(name) || settings.contains_key(*name));
        }
        Ok(Config::of_builtins(&names).policies)
    }
}

/// The file's name, and the settings of each policy.
fn read_settings(path: &Path) -> Result<(String, BTreeMap<String, Value>)> {
    let (file, bytes) = input::read(path)?;
    let settings: BTreeMap<String, Value> = match read_config(&file, &bytes) {
        Err(error) if error.kind == ReadErrorKind::Empty => BTreeMap::new(),
        read => read?,
    };
    if settings.is_empty() {
        bail!(
            "{file} has settings for no policy. For no limits, write `tpu-limits: {{rules: []}}`"
        );
    }
    Ok((file, settings))
}

/// The title in the module's metadata, or else the name of its file.
pub fn name_of(reference: &str, metadata: &Metadata) -> String {
    let stem = || Path::new(reference).file_stem()?.to_str();
    metadata.about("title").or_else(stem).unwrap_or(reference).into()
}
