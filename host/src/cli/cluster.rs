//! The flags that name a cluster and a namespace.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use slicegate_kit::names::is_dns_label;
use slicegate_runtime::client;

use crate::context;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// Read from the cluster that kubectl uses
    #[arg(long)]
    pub live: bool,

    /// Read from the cluster of this kubeconfig
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// Read from the cluster of this context of the kubeconfig
    #[arg(long, value_name = "NAME")]
    pub kube_context: Option<String>,
}

pub fn parse_namespace(text: &str) -> Result<String, &'static str> {
    let rule = "a namespace has at most 63 lower-case letters, digits and inner dashes";
    is_dns_label(text).then(|| text.into()).ok_or(rule)
}

impl ClusterArgs {
    /// Asks the cluster once, so that one out of reach is an error and not a row of denials.
    pub async fn connect(&self) -> Result<Option<kube::Client>> {
        let kubeconfig = self.kubeconfig.as_deref();
        let client = match &self.kube_context {
            Some(name) => client::connect_to(name, kubeconfig).await?,
            None if self.live || kubeconfig.is_some() => context::connect(kubeconfig).await?,
            None => return Ok(None),
        };
        let cause = match tokio::time::timeout(CONNECT_TIMEOUT, client.apiserver_version()).await {
            Ok(Ok(_)) => return Ok(Some(client)),
            Ok(Err(kube::Error::Api(status))) if status.code == 403 => return Ok(Some(client)),
            Ok(Err(kube::Error::Api(status))) => status.message,
            Ok(Err(error)) => anyhow!(error).root_cause().to_string(),
            Err(_) => format!("no answer in {CONNECT_TIMEOUT:?}"),
        };
        Err(anyhow!("cannot reach the cluster: {cause}"))
    }
}
