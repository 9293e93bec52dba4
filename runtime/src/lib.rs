//! What slicegate's controllers share: flags, logs, probes, metrics, leader election and shutdown.
//! The webhook server takes its [`client`], [`logging`] and [`probes`] from here too.
//!
//! ```text
//! Flags ─ Runtime::start ─ logs, a client, the ports of probes and metrics
//!           └ Runtime::run ─ waits for the Lease, then runs the work until a signal or its loss
//! ```
//!
//! ```no_run
//! use clap::Parser;
//! use slicegate_runtime::{Flags, Runtime};
//!
//! #[derive(Parser)]
//! struct Cli {
//!     #[command(flatten)]
//!     flags: Flags,
//! }
//! # async fn reconcile_forever(_: kube::Client) -> anyhow::Result<()> { Ok(()) }
//!
//! fn main() -> std::process::ExitCode {
//!     let cli = Cli::parse();
//!     slicegate_runtime::main(async {
//!         let runtime = Runtime::start("slicegate-example", cli.flags).await?;
//!         let work = reconcile_forever(runtime.client());
//!         runtime.run(work).await
//!     })
//! }
//! ```

mod admin;
pub mod client;
mod duration;
mod flags;
mod lease;
pub mod logging;
pub mod probes;
mod proxy;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use kube::Client;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::info;

pub use duration::parse_duration;
pub use flags::Flags;
pub use lease::{Election, Role};

/// Runs a controller's `main`, and prints the error that ends it with its causes.
///
/// All tasks share one thread, so none of them runs on once [`Runtime::run`] has ended the work.
pub fn main(controller: impl Future<Output = Result<()>>) -> ExitCode {
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = executor.context("cannot start the async runtime").and_then(|executor| {
        let result = executor.block_on(controller);
        // A name lookup that hangs must not delay the exit.
        executor.shutdown_background();
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A controller process that has its ports and its client, and has not begun to work.
pub struct Runtime {
    client: Client,
    registry: Registry,
    admin: admin::Admin,
    election: Option<lease::Election>,
    stop: [Signal; 2],
}

impl Runtime {
    /// Sets up logs, binds the ports and reads the kubeconfig. `name` names the Lease.
    pub async fn start(name: &str, flags: Flags) -> Result<Self> {
        flags.logs.init();
        // An error means that a provider is installed already.
        #[allow(deprecated, reason = "ring is the one provider of the workspace, as kube uses it")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let stop = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
        flags.election.check()?;
        let admin = admin::Admin::bind(&flags).await?;
        let client = client::connect(flags.kubeconfig.as_deref(), "--kubeconfig").await?;
        let election = flags
            .election
            .leader_elect
            .then(|| lease::Election::new(client.clone(), name, flags.election));
        info!(version = env!("CARGO_PKG_VERSION"), "starting {name}");
        Ok(Self { client, registry: Registry::default(), admin, election, stop })
    }

    /// It repeats no request, so a 429 or 503 reaches the caller.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// What `/metrics` shows. It has no prefix.
    pub fn registry(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// Reports ready, waits for the Lease, and polls `work` for as long as this process leads.
    ///
    /// `work` is dropped at once on SIGTERM or SIGINT, which is a success, and on losing the
    /// Lease, which is an error. So it must be safe to stop at any `await`, and must not leave
    /// detached tasks that write.
    pub async fn run(self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let Self { mut registry, admin, mut election, stop: [mut term, mut interrupt], .. } = self;
        let leader = Gauge::<i64>::default();
        registry.register(
            "slicegate_controller_leader",
            "1 while this replica is the one that acts",
            leader.clone(),
        );
        admin.set_ready(Arc::new(registry));

        let work = async {
            leader.set(1);
            work.await
        };
        let lead = async {
            let Some(election) = &mut election else { return work.await };
            election.acquire().await;
            tokio::select! {
                biased;
                reason = election.hold() => Err(anyhow!("lost leadership: {reason}")),
                result = work => result,
            }
        };
        let result = tokio::select! {
            biased;
            _ = term.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
            result = lead => result,
        };
        leader.set(0);
        info!("stopping");
        if let Some(election) = &mut election {
            election.release().await;
        }
        result
    }
}
