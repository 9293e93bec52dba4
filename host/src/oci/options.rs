use std::path::PathBuf;

use crate::signatures::{Verification, VerificationConfig, read_trust_root};

/// How registries are reached. Credentials come from Docker's `config.json`.
#[derive(Clone, Debug, Default)]
pub struct Registries {
    /// Speak plain HTTP to every registry, passwords included.
    pub plain_http: bool,
    /// Speak plain HTTP to these registries, each a host and port.
    pub plain_http_hosts: Vec<String>,
    /// PEM certificates of a private CA, trusted beside the system's.
    pub ca_file: Option<PathBuf>,
    /// The signatures that every pulled module must have.
    pub verification_config: Option<PathBuf>,
    /// The Sigstore of keyless signatures, if it is not the public one.
    pub trust_root: Option<PathBuf>,
}

impl Registries {
    /// Reads the two files anew, so that a server follows them.
    pub fn verification(&self) -> anyhow::Result<Option<Verification>> {
        let Some(path) = &self.verification_config else { return Ok(None) };
        let config = VerificationConfig::read(path)?;
        Ok(Some(Verification { config, root: read_trust_root(self.trust_root.as_deref())? }))
    }
}

/// [`Registries`], for a command that also runs policies. A lookup is a policy's only way to the
/// network, so each kind is off unless asked for.
#[derive(Clone, Debug, Default)]
pub struct RegistryAccess {
    pub registries: Registries,
    /// Let policies ask any registry about a container image.
    pub image_lookups: bool,
    /// Let policies resolve any host's name.
    pub dns_lookups: bool,
}

/// Hears how many bytes of a download have arrived, and how many it has.
pub type TransferProgress<'a> = &'a (dyn Fn(u64, u64) + Sync);
