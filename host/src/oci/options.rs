use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{OsStringValueParser, TypedValueParser};

use super::ImageConfigs;

const HEADING: &str = "Registries";

/// How registries are reached. Credentials come from Docker's `config.json`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Registries {
    /// Speak plain HTTP to every registry, passwords included
    #[arg(long, help_heading = HEADING)]
    pub plain_http: bool,

    /// Speak plain HTTP to this registry only; repeatable
    #[arg(
        long = "plain-http-host",
        value_name = "HOST:PORT",
        env = "SLICEGATE_PLAIN_HTTP_HOSTS",
        value_delimiter = ',',
        value_parser = registry_host,
        help_heading = HEADING
    )]
    pub plain_http_hosts: Vec<String>,

    /// PEM certificates of a private CA, trusted beside the system's
    #[arg(
        long = "registry-ca",
        value_name = "FILE",
        env = "SLICEGATE_REGISTRY_CA",
        // The parser of paths refuses an empty variable, which means none.
        value_parser = OsStringValueParser::new().map(PathBuf::from),
        help_heading = HEADING
    )]
    pub ca_file: Option<PathBuf>,
}

fn registry_host(text: &str) -> Result<String, &'static str> {
    match text.contains('/') {
        true => Err("give only the host and port, such as localhost:5000"),
        false => Ok(text.into()),
    }
}

/// [`Registries`], for a command that also runs policies.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RegistryAccess {
    #[command(flatten)]
    pub registries: Registries,

    /// Let policies ask any registry for the config of a container image
    #[arg(long, help_heading = HEADING)]
    pub image_lookups: bool,
}

impl RegistryAccess {
    /// A lookup is a policy's only way to the network, so it is off unless asked for.
    pub fn image_configs(&self) -> Option<Arc<ImageConfigs>> {
        self.image_lookups.then(|| Arc::new(ImageConfigs::new(self.registries.clone())))
    }
}
