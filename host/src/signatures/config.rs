//! The file of `--verification-config`, in Kubewarden's format.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use slicegate_manifests::{decode_text, read_config};

use super::{Requirement, TrustRoot};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VerificationConfig {
    api_version: String,
    pub(super) all_of: Option<Vec<Requirement>>,
    pub(super) any_of: Option<AnyOf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct AnyOf {
    #[serde(default = "one")]
    pub minimum_matches: usize,
    pub signatures: Vec<Requirement>,
}

fn one() -> usize {
    1
}

impl VerificationConfig {
    pub fn read(path: &Path) -> Result<Self> {
        let file = path.to_string_lossy();
        let content = fs::read(path).with_context(|| format!("cannot read {file}"))?;
        let config: Self = read_config(&file, &content)?;
        config.check().with_context(|| format!("{file} is no verification config"))?;
        Ok(config)
    }

    pub fn all_of(requirements: Vec<Requirement>) -> Result<Self> {
        let config = Self { api_version: "v1".into(), all_of: Some(requirements), any_of: None };
        config.check().map(|()| config)
    }

    /// A config that asks for nothing would pass every module.
    fn check(&self) -> Result<()> {
        let Self { api_version, all_of, any_of } = self;
        ensure!(api_version == "v1", "its apiVersion is {api_version:?}, and must be v1");
        if let Some(AnyOf { minimum_matches, signatures }) = any_of {
            let entries = signatures.len();
            ensure!(
                (1..=entries).contains(minimum_matches),
                "anyOf.minimumMatches is {minimum_matches}, and must be from 1 to the number of \
                 anyOf.signatures, which is {entries}"
            );
        } else {
            ensure!(all_of.iter().flatten().next().is_some(), "it asks for no signature");
        }
        Ok(())
    }
}

/// The root in the file, or else the public one.
pub fn read_trust_root(path: Option<&Path>) -> Result<TrustRoot> {
    let Some(path) = path else { return Ok(TrustRoot::public()) };
    let content = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    TrustRoot::from_json(&decode_text(&content))
        .with_context(|| format!("{} is no trusted root of Sigstore", path.display()))
}
