//! Keeps the policies loaded that doctor would load, and loads them anew when their config changes.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use slicegate_doctor::{Settings, Snapshot, installed_config};
use slicegate_pipeline::{AuditMemo, Chain, Evaluator, Ignoring};
use tracing::warn;

use crate::admission::Policy;
use crate::cli::policies::PolicyArgs;
use crate::watch::Auditor;

pub(super) struct PolicyAuditor {
    arguments: PolicyArgs,
    chain: Chain<Ignoring<Policy>>,
    memo: AuditMemo,
    hasher: RandomState,
    /// Hashes of the config and of the context that the chain was loaded with.
    loaded: Option<(u64, u64)>,
    notes: Vec<String>,
}

impl PolicyAuditor {
    /// A config that is bad from the start is an error. One that goes bad leaves the last in use.
    pub async fn new(arguments: PolicyArgs) -> Result<Self> {
        let chain = arguments.clone().load_for_audit(&Snapshot::default()).await?;
        let (memo, hasher, notes) = Default::default();
        Ok(Self { arguments, chain, memo, hasher, loaded: None, notes })
    }

    async fn reload(&mut self, snapshot: &Snapshot, settings: &Settings) -> Result<()> {
        let mut arguments = self.arguments.clone();
        let installed = installed_config(snapshot, settings).filter(|_| !arguments.is_given());
        let file = arguments.file().and_then(|path| std::fs::read(path).ok());
        let config = self.hasher.hash_one((installed.as_ref().map(|it| &it.policies), file));
        let context = self.hasher.hash_one(Vec::from_iter(snapshot.referred_objects()));
        let has_validator = self.chain.policies().iter().any(|policy| !policy.mutates());
        if self
            .loaded
            .is_some_and(|known| known.0 == config && (known.1 == context || !has_validator))
        {
            return Ok(());
        }
        self.loaded = Some((config, context));
        installed.into_iter().for_each(|config| _ = arguments.follow(config));
        (self.chain, self.memo) = (arguments.load_for_audit(snapshot).await?, AuditMemo::default());
        Ok(())
    }
}

impl Auditor for PolicyAuditor {
    async fn audit(&mut self, snapshot: &mut Snapshot, settings: &Settings) {
        if let Err(error) = self.reload(snapshot, settings).await {
            warn!("the new config is refused, and the old one stays in use: {error:#}");
        }
        let notes = self.chain.audit(snapshot, None, &mut self.memo, |_, _| ()).await;
        let notes = notes.unwrap_or_else(|error| vec![format!("{error:#}")]);
        if notes != self.notes {
            notes.iter().for_each(|note| warn!("{note}"));
        }
        self.notes = notes;
    }
}
