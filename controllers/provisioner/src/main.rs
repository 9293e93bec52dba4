//! Makes a GKE node pool for each pending JobSet TPU Job, and deletes it when the JobSet ends.
//!
//! ```text
//! watches (cluster) ─► pending, plan: which pool does this pod need? ┐
//!                                                                    ├─► reconcile ─► provider
//! pool list (provider) ─► verdict: may this pool go?                 ┘
//! ```
//!
//! `pending`, `plan` and `verdict` are pure. The watches only propose: `reconcile` asks the same
//! questions again of uncached reads just before it writes. `static_pools` and
//! `slices` work the same way, in a loop of their own.

mod backoff;
mod cluster;
mod event;
#[cfg(test)]
mod fixtures;
mod jobset;
mod loops;
mod metrics;
mod pending;
mod plan;
mod pool;
mod provider;
mod reconcile;
mod settings;
#[cfg(test)]
mod simulation;
mod slices;
mod static_pools;
mod verdict;

use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Result;
use clap::Parser;
use slicegate_runtime::{Flags, Runtime};

use crate::cluster::Kubernetes;
use crate::loops::Loops;
use crate::metrics::ProvisionerMetrics;
use crate::provider::{GkeProvider, Mock, Provider, Reconnecting};
use crate::settings::{ProviderKind, ProvisionerSettings};

/// The name of the Lease, the source of events, and the value of the manager label.
const NAME: &str = "slicegate-provisioner";

/// Makes a GKE node pool for each pending JobSet TPU Job, and deletes it when the JobSet ends
#[derive(Parser)]
#[command(name = NAME, version, after_help = settings::HELP)]
struct ProvisionerCli {
    #[command(flatten)]
    flags: Flags,
}

fn main() -> ExitCode {
    let cli = ProvisionerCli::parse();
    slicegate_runtime::main(async {
        let settings = Rc::new(ProvisionerSettings::read(&|name| std::env::var_os(name))?);
        let mut runtime = Runtime::start(NAME, cli.flags).await?;
        let metrics = ProvisionerMetrics::register(runtime.registry());
        match settings.provider {
            ProviderKind::Gke => {
                let (gke, settings) = GkeProvider::connect(&settings).await?;
                let settings = Rc::new(settings);
                let reconnect = async || GkeProvider::open(&settings).await;
                let gke = Reconnecting::new(gke, reconnect, metrics.credential_errors.clone());
                run(runtime, metrics, gke, settings.clone()).await
            }
            ProviderKind::Mock => {
                let mock = Mock::new(runtime.client());
                run(runtime, metrics, mock, settings).await
            }
        }
    })
}

async fn run(
    runtime: Runtime,
    metrics: ProvisionerMetrics,
    provider: impl Provider,
    settings: Rc<ProvisionerSettings>,
) -> Result<()> {
    let cluster =
        Kubernetes::new(runtime.client(), settings.clone(), metrics.kubernetes_errors.clone());
    let loops =
        Loops { cluster: &cluster, provider: &provider, settings: &settings, metrics: &metrics };
    let has_slices = settings.slices.is_enabled;
    let work = async {
        tokio::select! {
            () = cluster.watch() => {}
            () = loops.pools_of_jobs() => {}
            () = cluster.watch_slices(), if has_slices => {}
            () = loops.slices_and_static_pools(), if has_slices => {}
        }
        anyhow::bail!("the watches ended")
    };
    runtime.run(work).await
}
