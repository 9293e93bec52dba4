//! `slicegate serve`, with the flags and files of the two webhooks that it replaces.

mod defaults;
mod go_flags;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use slicegate_kit::names::{is_dns_label, is_dns_subdomain};
use slicegate_runtime::logging::{self, LogFormat};
use slicegate_runtime::probes::addresses;

use self::defaults::ServeDefaults;
pub use self::go_flags::rewrite;
use super::Status;
use crate::oci::RegistryAccess;
use crate::server::{self, Certificate, CertificateSource, Config, OwnCertificate, Pair};

/// Serve the HTTPS admission webhook
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct ServeArgs {
    /// Where to listen; an empty host means every interface [default: :443]
    #[arg(long, value_name = "HOST:PORT")]
    bind_address: Option<String>,

    /// Where to serve /metrics, /healthz and /readyz over plain HTTP [default: nowhere]
    #[arg(long, value_name = "HOST:PORT")]
    metrics_address: Option<String>,

    /// The policies to serve, reloaded when it changes [default: tpu-pod, ray-topology, job-key]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The cluster to read; empty means the pod's own
    #[arg(long, visible_alias = "kube-config-path", value_name = "FILE")]
    kubeconfig: Option<String>,

    /// The PEM certificate, reloaded when it changes
    #[arg(long, value_name = "FILE")]
    tls_cert_file: Option<String>,

    /// Its PEM key
    #[arg(long, value_name = "FILE")]
    tls_private_key_file: Option<String>,

    /// The PEM certificate itself, in base64
    #[arg(long, value_name = "BASE64")]
    server_cert: Option<String>,

    /// Its PEM key, in base64
    #[arg(long, value_name = "BASE64")]
    server_key: Option<String>,

    /// Make a certificate, keep it in this Secret, and have the registration trust it
    #[arg(
        long,
        value_name = "NAMESPACE/NAME",
        requires = "webhook_name",
        conflicts_with_all = ["tls_cert_file", "tls_private_key_file", "server_cert", "server_key"]
    )]
    certificate_secret: Option<String>,

    /// The name of the Service in that namespace, and of the webhook configurations
    #[arg(long, value_name = "NAME", requires = "certificate_secret")]
    webhook_name: Option<String>,

    /// Take reviews only from clients with a certificate from these PEM authorities
    #[arg(long, value_name = "FILE")]
    client_ca_file: Option<PathBuf>,

    /// Requests judged at once; more are refused with HTTP 429
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = clap::value_parser!(u32).range(1..=4096))]
    max_in_flight: u32,

    /// Seconds to go on serving after SIGTERM, while the Service forgets this replica
    #[arg(long, value_name = "SECONDS", default_value_t = 3)]
    shutdown_delay: u16,

    /// Log detail: 0 logs each decision, 1 and up add debugging. RUST_LOG overrides it
    #[arg(long = "v", value_name = "LEVEL", default_value_t = 0, allow_negative_numbers = true)]
    verbosity: i32,

    #[command(flatten)]
    access: RegistryAccess,
}

const EXAMPLES: &str = "\
Examples:
  slicegate serve --bind-address :8443 --tls-cert-file tls.crt --tls-private-key-file tls.key
  slicegate serve --config policies.yaml --metrics-address :8080

As for the Go TPU webhook, `serve` may be left out, flags may have one dash, and --ca-cert and
klog's flags are ignored. FORCE_ON_DEMAND and RESERVATION_LOCATION_HINT configure job-key.";

/// Go takes an empty flag as an absent one.
fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|value| !value.is_empty())
}

impl ServeArgs {
    pub fn run(self) -> Result<Status> {
        let detail =
            if self.verbosity > 0 { "warn,slicegate=debug" } else { "warn,slicegate=info" };
        // The watch reports the client's errors itself, with their meaning.
        let filter = format!("{detail},kube_client=off,kube_runtime=off");
        logging::init(&filter, LogFormat::Json { with_target: false });
        let options = self.options()?;
        let runtime = tokio::runtime::Runtime::new().context("cannot start the async runtime")?;
        let result = runtime.block_on(server::run(options));
        runtime.shutdown_background();
        result.map(|()| Status::Success)
    }

    fn options(&self) -> Result<server::Options> {
        let (defaults, certificate) = match (self.own_certificate()?, self.certificates()?) {
            (Some(own), _) => (&ServeDefaults::GO, Certificate::Own(own)),
            (None, Some(source)) => (&ServeDefaults::GO, Certificate::Given(source)),
            (None, None) => {
                let (defaults, source) = ServeDefaults::detect()?;
                (defaults, Certificate::Given(source))
            }
        };
        let address = given(&self.bind_address).unwrap_or(defaults.address);
        let metrics_address = given(&self.metrics_address).map(addresses).transpose();
        Ok(server::Options {
            address: addresses(address).context("--bind-address")?,
            metrics_address: metrics_address.context("--metrics-address")?.unwrap_or_default(),
            certificate,
            client_authorities: self.client_ca_file.clone(),
            kubeconfig: given(&self.kubeconfig).map(PathBuf::from),
            config_file: self.config.clone(),
            default_config: Config::of_builtins(defaults.policies),
            default_settings: defaults::settings_from_environment(),
            access: self.access.clone(),
            max_in_flight: self.max_in_flight,
            shutdown_delay: Duration::from_secs(self.shutdown_delay.into()),
        })
    }

    fn own_certificate(&self) -> Result<Option<OwnCertificate>> {
        let (Some(place), Some(webhook)) = (&self.certificate_secret, &self.webhook_name) else {
            return Ok(None);
        };
        let parts = place.split_once('/');
        let (namespace, secret) = parts
            .filter(|(namespace, secret)| is_dns_label(namespace) && is_dns_subdomain(secret))
            .with_context(|| {
                format!("--certificate-secret is {place:?}, but must be NAMESPACE/NAME")
            })?;
        ensure!(
            is_dns_label(webhook),
            "--webhook-name is {webhook:?}, which cannot name a Service"
        );
        let (namespace, secret, webhook) = (namespace.into(), secret.into(), webhook.clone());
        Ok(Some(OwnCertificate { namespace, secret, webhook }))
    }

    fn certificates(&self) -> Result<Option<CertificateSource>> {
        let files = (given(&self.tls_cert_file), given(&self.tls_private_key_file));
        let inline = (given(&self.server_cert), given(&self.server_key));
        ensure!(
            files == (None, None) || inline == (None, None),
            "--server-cert and --server-key cannot be used together with --tls-cert-file and --tls-private-key-file"
        );
        let decode = |text: &str, flag: &str| {
            let text: String = text.split_whitespace().collect();
            BASE64_STANDARD.decode(text).with_context(|| format!("{flag} is not base64"))
        };
        Ok(Some(match (files, inline) {
            ((None, None), (None, None)) => return Ok(None),
            ((Some(certificate), Some(key)), _) => {
                CertificateSource::Files { certificate: certificate.into(), key: key.into() }
            }
            (_, (Some(certificate), Some(key))) => CertificateSource::Inline(Pair {
                certificate: decode(certificate, "--server-cert")?,
                key: decode(key, "--server-key")?,
            }),
            ((None, None), _) => bail!("--server-cert and --server-key need each other"),
            _ => bail!("--tls-cert-file and --tls-private-key-file need each other"),
        }))
    }
}
