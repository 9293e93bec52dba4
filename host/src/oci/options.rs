use std::path::PathBuf;

/// How registries are reached. Credentials come from Docker's `config.json`.
#[derive(Clone, Debug, Default)]
pub struct Registries {
    /// Speak plain HTTP to every registry, passwords included.
    pub plain_http: bool,
    /// Speak plain HTTP to these registries, each a host and port.
    pub plain_http_hosts: Vec<String>,
    /// PEM certificates of a private CA, trusted beside the system's.
    pub ca_file: Option<PathBuf>,
}

/// Hears how many bytes of a download have arrived, and how many it has.
pub type TransferProgress<'a> = &'a (dyn Fn(u64, u64) + Sync);
