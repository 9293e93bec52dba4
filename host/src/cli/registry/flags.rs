//! The flags that say how registries are reached.

use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{ArgMatches, Args, Command, Error, FromArgMatches};

use crate::oci::{Registries, RegistryAccess};

const HEADING: &str = "Registries";

#[derive(Args)]
struct RegistryFlags {
    /// Speak plain HTTP to every registry, passwords included
    #[arg(long, help_heading = HEADING)]
    plain_http: bool,

    /// Speak plain HTTP to this registry only; repeatable
    #[arg(
        long = "plain-http-host",
        value_name = "HOST:PORT",
        env = "SLICEGATE_PLAIN_HTTP_HOSTS",
        value_delimiter = ',',
        value_parser = registry_host,
        help_heading = HEADING
    )]
    plain_http_hosts: Vec<String>,

    /// PEM certificates of a private CA, trusted beside the system's
    #[arg(
        long = "registry-ca",
        value_name = "FILE",
        env = "SLICEGATE_REGISTRY_CA",
        // The parser of paths refuses an empty variable, which means none.
        value_parser = OsStringValueParser::new().map(PathBuf::from),
        help_heading = HEADING
    )]
    ca_file: Option<PathBuf>,

    /// Refuse a pulled module unless it is signed as this file asks, in Kubewarden's format
    #[arg(long, value_name = "FILE", env = "SLICEGATE_VERIFICATION_CONFIG", help_heading = HEADING)]
    verification_config: Option<PathBuf>,

    /// The trusted root for keyless signatures, in place of the public Sigstore's
    #[arg(
        long = "sigstore-trust-config",
        value_name = "FILE",
        env = "SLICEGATE_SIGSTORE_TRUST_CONFIG",
        help_heading = HEADING
    )]
    trust_root: Option<PathBuf>,
}

fn registry_host(text: &str) -> Result<String, &'static str> {
    if text.contains('/') {
        Err("give only the host and port, such as localhost:5000")
    } else {
        Ok(text.into())
    }
}

#[derive(Args)]
struct AccessFlags {
    #[command(flatten)]
    registries: Registries,

    /// Let policies ask any registry about a container image, or its signatures
    #[arg(long, help_heading = HEADING)]
    image_lookups: bool,

    /// Let policies resolve any host's name
    #[arg(long, help_heading = HEADING)]
    dns_lookups: bool,
}

/// Lets a command flatten `$options`, which it reads through the `$flags` of the same fields.
macro_rules! read_through {
    ($options:ty, $flags:ident { $($field:ident),* }) => {
        impl FromArgMatches for $options {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
                let $flags { $($field),* } = $flags::from_arg_matches(matches)?;
                Ok(Self { $($field),* })
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
                let mut flags = $flags { $($field: self.$field.to_owned()),* };
                flags.update_from_arg_matches(matches)?;
                *self = Self { $($field: flags.$field),* };
                Ok(())
            }
        }

        impl Args for $options {
            fn augment_args(command: Command) -> Command {
                $flags::augment_args(command)
            }

            fn augment_args_for_update(command: Command) -> Command {
                $flags::augment_args_for_update(command)
            }
        }
    };
}

read_through!(
    Registries,
    RegistryFlags { plain_http, plain_http_hosts, ca_file, verification_config, trust_root }
);
read_through!(RegistryAccess, AccessFlags { registries, image_lookups, dns_lookups });
