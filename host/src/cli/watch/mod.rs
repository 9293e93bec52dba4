mod auditor;
mod screen;

use std::io::IsTerminal;
use std::time::SystemTime;

use anyhow::{Context, Result};
use slicegate_doctor::Settings;
use slicegate_runtime::logging::{self, LogFormat};
use slicegate_runtime::{client, probes};

use self::auditor::PolicyAuditor;
use self::screen::Lines;
use super::Status;
use super::cluster::parse_namespace;
use super::policies::PolicyArgs;
use crate::doctor::settings_at;
use crate::watch::{self, Options};

/// Follow a cluster, and tell of each slice that becomes stuck or recovers
///
/// It is doctor without end, and without logs. It prints a line for each change, gives the workload
/// an Event, and serves metrics. It writes nothing but those Events and its Lease.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct WatchArgs {
    /// The cluster to follow [default: the one that kubectl uses, or the pod's own]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<String>,
    /// Follow the cluster of this context of the kubeconfig
    #[arg(long, value_name = "NAME")]
    kube_context: Option<String>,
    /// Where to serve /metrics, /healthz and /readyz over plain HTTP [default: nowhere]
    #[arg(long, value_name = "HOST:PORT")]
    metrics_address: Option<String>,
    /// Only read: write no Events, and take no Lease
    #[arg(long)]
    no_events: bool,
    /// Where replicas agree on which of them speaks [default: the pod's or the kubeconfig's]
    #[arg(long, value_name = "NAMESPACE", value_parser = parse_namespace, conflicts_with = "no_events")]
    lease_namespace: Option<String>,
    /// The TPU webhook's configuration, if its name does not give it away; repeatable
    #[arg(long, value_name = "NAME")]
    webhook: Vec<String>,
    #[command(flatten)]
    policies: PolicyArgs,
}

const EXAMPLES: &str = "\
Examples:
  slicegate watch --no-events
  slicegate watch --metrics-address :8080 --config policies.yaml";

impl WatchArgs {
    pub fn run(self) -> Result<Status> {
        let is_terminal = std::io::stderr().is_terminal();
        let format =
            if is_terminal { LogFormat::Console } else { LogFormat::Json { with_target: false } };
        logging::init("warn,slicegate=info,kube_client=off", format);
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build();
        let runtime = runtime.context("cannot start the async runtime")?;
        let result = runtime.block_on(self.watch());
        runtime.shutdown_background();
        result.map(|()| Status::Success)
    }

    async fn watch(self) -> Result<()> {
        let given = |flag: Option<String>| flag.filter(|value| !value.is_empty());
        let addresses = given(self.metrics_address).as_deref().map(probes::addresses).transpose();
        let metrics_address = addresses.context("--metrics-address")?.unwrap_or_default();
        let kubeconfig = given(self.kubeconfig).map(std::path::PathBuf::from);
        let client = match &self.kube_context {
            Some(name) => client::connect_to(name, kubeconfig.as_deref()).await?,
            None => client::connect(kubeconfig.as_deref(), "--kubeconfig").await?,
        };
        let options = Options {
            client,
            settings: Settings { webhooks: self.webhook, ..settings_at(SystemTime::now()) },
            metrics_address,
            writes_events: !self.no_events,
            lease_namespace: self.lease_namespace,
        };
        watch::run(options, PolicyAuditor::new(self.policies).await?, Lines::new()).await
    }
}
