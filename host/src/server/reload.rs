//! Follows files by reading them again, which also sees a Secret's or ConfigMap's symlink swap.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::app::App;
use super::config::{Config, Loader};
use super::metrics::Metrics;
use super::tls::Certificates;
use crate::oci::Registries;

const POLL: Duration = Duration::from_secs(1);
/// A refused file is tried again, as the cause may lie outside it, such as a registry that is down.
const RETRY: Duration = Duration::from_secs(30);

/// Loads the config, and then follows it in the background.
pub async fn follow_config(path: PathBuf, loader: Loader, app: Arc<App>) -> Result<()> {
    let mut file = ConfigFile { path, loader, app: app.clone() };
    let content = file.read().await?;
    file.apply(&content).await?;
    tokio::spawn(follow(file, content, app.metrics.clone()));
    Ok(())
}

pub fn follow_certificates(certificates: Arc<Certificates>, metrics: Arc<Metrics>) {
    let content = certificates.first_content.clone();
    metrics.certificate_expiry.set(certificates.expiry());
    tokio::spawn(follow(
        CertificateFiles { certificates, metrics: metrics.clone() },
        content,
        metrics,
    ));
}

trait Followed: Send {
    const NAME: &str;
    type Content: PartialEq + Send + Sync;

    fn read(&self) -> impl Future<Output = Result<Self::Content>> + Send;
    fn apply(&mut self, content: &Self::Content) -> impl Future<Output = Result<()>> + Send;
}

async fn follow<F: Followed>(mut file: F, content: F::Content, metrics: Arc<Metrics>) {
    let mut last = Some(content);
    let mut refused_at: Option<Instant> = None;
    metrics.set_stale(F::NAME, false);
    loop {
        tokio::time::sleep(POLL).await;
        let read = file.read().await;
        if read.as_ref().ok() == last.as_ref() && refused_at.is_none_or(|at| at.elapsed() < RETRY) {
            continue;
        }
        last = None;
        let result = match read {
            Ok(content) => file.apply(last.insert(content)).await,
            Err(error) => Err(error),
        };
        match &result {
            Ok(()) => tracing::info!("reloaded the {}", F::NAME),
            Err(error) => {
                tracing::error!(
                    cause = format!("{error:#}"),
                    "the new {} is refused, and the old one stays in use",
                    F::NAME
                );
            }
        }
        metrics.count_reload(F::NAME, result.is_ok());
        refused_at = result.is_err().then(Instant::now);
    }
}

struct ConfigFile {
    path: PathBuf,
    loader: Loader,
    app: Arc<App>,
}

impl Followed for ConfigFile {
    const NAME: &str = "config";
    /// The config first, and then the files that say which modules it may load.
    type Content = Vec<Vec<u8>>;

    async fn read(&self) -> Result<Self::Content> {
        let Registries { verification_config, trust_root, .. } = &self.loader.registries;
        let mut contents = Vec::new();
        for path in [&self.path].into_iter().chain(verification_config).chain(trust_root) {
            let content = tokio::fs::read(path).await;
            contents.push(content.with_context(|| format!("cannot read {}", path.display()))?);
        }
        Ok(contents)
    }

    async fn apply(&mut self, content: &Self::Content) -> Result<()> {
        self.loader.registries.verification()?;
        self.app.install(self.loader.load(&Config::parse(&self.path, &content[0])?).await?);
        Ok(())
    }
}

struct CertificateFiles {
    certificates: Arc<Certificates>,
    metrics: Arc<Metrics>,
}

impl Followed for CertificateFiles {
    const NAME: &str = "certificate";
    type Content = super::tls::Pem;

    async fn read(&self) -> Result<Self::Content> {
        let certificates = self.certificates.clone();
        tokio::task::spawn_blocking(move || certificates.sources.read()).await?
    }

    async fn apply(&mut self, content: &Self::Content) -> Result<()> {
        self.certificates.replace(content)?;
        self.metrics.certificate_expiry.set(self.certificates.expiry());
        Ok(())
    }
}
