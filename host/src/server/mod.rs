//! The HTTPS webhook.

mod app;
mod batches;
mod body;
mod capacity;
mod config;
mod connections;
mod decision_log;
mod identity;
mod large;
mod listener;
mod metered;
mod metrics;
mod own_certificate;
mod refusal;
mod reload;
mod routes;
mod tls;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use arc_swap::ArcSwap;
use slicegate_runtime::probes;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::app::App;
use self::batches::Batches;
use self::capacity::{ADMIN_CONNECTIONS, ServerCapacity};
use self::config::Loader;
pub use self::config::{Config, PolicyEntry};
use self::large::LargeReviews;
use self::metered::MeteredContext;
use self::metrics::Metrics;
pub use self::own_certificate::OwnCertificate;
pub use self::tls::{CertificateSource, Pair};
use self::tls::{Certificates, Sources};
use crate::context::{ClusterContext, Lookups, connect};
use crate::oci::RegistryAccess;
use crate::overload::Budget;
use crate::source;

/// How long open requests get to finish once no new ones are taken.
const DRAIN_LIMIT: Duration = Duration::from_secs(15);

pub enum Certificate {
    Given(CertificateSource),
    Own(OwnCertificate),
}

pub struct Options {
    /// The first that can be bound is used.
    pub address: Vec<SocketAddr>,
    /// Empty means no metrics server.
    pub metrics_address: Vec<SocketAddr>,
    pub certificate: Certificate,
    /// If set, only clients with a certificate from one of these may send reviews.
    pub client_authorities: Option<PathBuf>,
    pub kubeconfig: Option<PathBuf>,
    pub config_file: Option<PathBuf>,
    /// Served where there is no config file.
    pub default_config: Config,
    /// Settings by module, which a config file's own settings override.
    pub default_settings: serde_json::Value,
    pub access: RegistryAccess,
    pub max_in_flight: u32,
    /// How long to go on taking requests after SIGTERM, while the Service forgets this replica.
    pub shutdown_delay: Duration,
}

/// Serves until SIGTERM or SIGINT, then drains. All that can be wrong fails before it serves.
pub async fn run(options: Options) -> Result<()> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let metrics = Arc::new(Metrics::new());
    let certificate = match options.certificate {
        Certificate::Given(source) => source,
        Certificate::Own(own) => {
            let client = connect(options.kubeconfig.as_deref()).await;
            own.keep(client.context("--certificate-secret needs a cluster")?).await?
        }
    };
    let client_authorities = options.client_authorities;
    let certificates = Certificates::load(Sources { certificate, client_authorities })?;
    let webhook = probes::bind(&options.address).context("--bind-address")?;
    let admin =
        (!options.metrics_address.is_empty()).then(|| probes::bind(&options.metrics_address));
    let admin = admin.transpose().context("--metrics-address")?;

    let capacity = ServerCapacity::new(options.max_in_flight as usize);
    let cluster = cluster(options.kubeconfig, capacity.api_calls).await?;
    // One slot more than requests can take, so that a reload can check settings under load.
    let slots = options.max_in_flight + 1;
    let loader = Loader {
        engine: source::engine(slots, &options.access.registries)?,
        context: Arc::new(MeteredContext { cluster: cluster.clone(), metrics: metrics.clone() }),
        default_settings: options.default_settings,
        lookups: Arc::new(Lookups::new(options.access.clone())),
        registries: options.access.registries,
    };
    let app = Arc::new(App {
        chain: ArcSwap::default(),
        bodies: Budget::new(capacity.body_bytes),
        evaluations: Budget::new(capacity.evaluation_bytes),
        large_reviews: LargeReviews::new(),
        in_flight: Semaphore::new(options.max_in_flight as usize),
        max_in_flight: options.max_in_flight,
        batches: Batches::new(),
        was_ready: AtomicBool::new(false),
        stopping: AtomicBool::new(false),
        cluster,
        metrics,
    });
    match options.config_file {
        Some(path) => reload::follow_config(path, loader, app.clone()).await?,
        None => app.install(loader.load(&options.default_config).await?),
    }
    reload::follow_certificates(certificates.clone(), app.metrics.clone());

    let stop = CancellationToken::new();
    tracing::info!(address = %webhook.local_addr()?, "serving");
    let tls = Some(certificates);
    let serving = tokio::spawn(listener::serve(
        webhook,
        capacity.connections,
        tls,
        routes::webhook(app.clone()),
        stop.clone(),
    ));
    if let Some(admin) = admin {
        // It outlives the drain, so that liveness holds until the end.
        tokio::spawn(listener::serve(
            admin,
            ADMIN_CONNECTIONS,
            None,
            routes::admin(app.clone()),
            CancellationToken::new(),
        ));
    }

    let delay = tokio::select! {
        _ = terminate.recv() => options.shutdown_delay,
        _ = interrupt.recv() => Duration::ZERO,
    };
    tracing::info!("draining");
    app.stopping.store(true, Ordering::Relaxed);
    tokio::time::sleep(delay).await;
    stop.cancel();
    if tokio::time::timeout(DRAIN_LIMIT, serving).await.is_err() {
        tracing::warn!("some connections were still open at the end of the drain");
    }
    Ok(())
}

/// A kubeconfig that was asked for must work. Without one, requests that need no context still do.
async fn cluster(
    kubeconfig: Option<PathBuf>,
    max_waiting: usize,
) -> Result<Option<Arc<ClusterContext>>> {
    match connect(kubeconfig.as_deref()).await {
        Ok(client) => Ok(Some(Arc::new(ClusterContext::watching(client, max_waiting)))),
        Err(error) if kubeconfig.is_some() => Err(error),
        Err(error) => {
            tracing::warn!(
                cause = format!("{error:#}"),
                "there is no cluster, so requests that need context will be denied"
            );
            Ok(None)
        }
    }
}
