//! The six calls to GKE.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, bail};
use google_cloud_auth::credentials::anonymous;
use google_cloud_container_v1::client::ClusterManager;
use google_cloud_container_v1::model::release_channel::Channel;
use google_cloud_gax::error::Error;
use google_cloud_gax::error::rpc::{Code, StatusDetails};
use google_cloud_gax::retry_policy::NeverRetry;
use tracing::{info, warn};

use super::api::{OperationProgress, Provider, ProviderError};
use super::{metadata, wire};
use crate::pool::{Pool, PoolSpec};
use crate::settings::{NodeSettings, ProvisionerSettings};

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct GkeProvider {
    client: ClusterManager,
    /// `projects/…/locations/…`
    location: String,
    /// `projects/…/locations/…/clusters/…`
    cluster: String,
    zone: String,
    node: NodeSettings,
    /// Whether the cluster is on a release channel. It is read again after GKE refuses a pool.
    has_channel: Cell<Option<bool>>,
}

impl GkeProvider {
    /// Checks that the cluster exists. Also gives the settings with its place filled in.
    pub async fn connect(
        settings: &ProvisionerSettings,
    ) -> anyhow::Result<(Self, ProvisionerSettings)> {
        let place = metadata::locate(&settings.api, metadata::ask_server).await?;
        let mut settings = settings.clone();
        let api = &mut settings.api;
        (api.project, api.location) = (Some(place.project), Some(place.location));
        (api.cluster, api.zone) = (Some(place.cluster), Some(place.zone));
        let gke = Self::open(&settings).await?;
        gke.check_cluster().await?;
        Ok((gke, settings))
    }

    /// A client with new credentials, for the settings that [`Self::connect`] gave.
    pub async fn open(settings: &ProvisionerSettings) -> anyhow::Result<Self> {
        let place = metadata::locate(&settings.api, metadata::ask_server).await?;
        // A delete that the library repeats would come long after the checks that allowed it.
        let mut builder = ClusterManager::builder().with_retry_policy(NeverRetry);
        if let Some(endpoint) = &settings.api.endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        if settings.api.anonymous {
            builder = builder.with_credentials(anonymous::Builder::new().build());
        }
        let client = builder.build().await.context(
            "cannot make a GKE client; check Workload Identity or GOOGLE_APPLICATION_CREDENTIALS",
        )?;
        let location = format!("projects/{}/locations/{}", place.project, place.location);
        let cluster = format!("{location}/clusters/{}", place.cluster);
        let (node, has_channel) = (settings.node.clone(), Cell::new(None));
        Ok(Self { client, location, cluster, zone: place.zone, node, has_channel })
    }

    /// On a release channel, GKE refuses a pool without auto-upgrade.
    async fn has_channel(&self) -> Result<bool, ProviderError> {
        if let Some(known) = self.has_channel.get() {
            return Ok(known);
        }
        let channel = match call(self.client.get_cluster().set_name(&self.cluster).send()).await {
            Ok(cluster) => cluster.release_channel.map(|it| it.channel),
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => {
                warn!(error = error.to_string(), "cannot read the release channel; assuming none");
                None
            }
        };
        let channel = channel.filter(|channel| *channel != Channel::default());
        if let Some(channel) = &channel {
            warn!(
                "the cluster is on the release channel {channel}, so GKE upgrades new pools by \
                 itself, which stops their Jobs; add a maintenance exclusion for long runs"
            );
        }
        self.has_channel.set(Some(channel.is_some()));
        Ok(channel.is_some())
    }

    async fn check_cluster(&self) -> anyhow::Result<()> {
        let Self { cluster, zone, .. } = self;
        match self.list().await {
            Ok(pools) => info!(cluster, zone, pools = pools.len(), "found the cluster"),
            Err(ProviderError::NotFound(why)) => bail!(
                "GKE has no cluster {cluster}; check GCP_PROJECT_ID, GCP_CLUSTER_LOCATION and \
                 GCP_CLUSTER: {why}"
            ),
            Err(ProviderError::Refused(why)) => bail!(
                "GKE refuses to list the node pools of {cluster}; check GCP_PROJECT_ID, and that \
                 this service account has roles/container.clusterAdmin: {why}"
            ),
            Err(error) => warn!(cluster, error = error.to_string(), "cannot reach GKE yet"),
        }
        Ok(())
    }

    fn pool_path(&self, name: &str) -> String {
        format!("{}/nodePools/{name}", self.cluster)
    }
}

impl Provider for GkeProvider {
    async fn list(&self) -> Result<Vec<Rc<Pool>>, ProviderError> {
        let list = call(self.client.list_node_pools().set_parent(&self.cluster).send()).await?;
        Ok(list.node_pools.into_iter().map(|pool| Rc::new(wire::pool(pool))).collect())
    }

    async fn get(&self, name: &str) -> Result<Rc<Pool>, ProviderError> {
        let pool = call(self.client.get_node_pool().set_name(self.pool_path(name)).send()).await?;
        Ok(Rc::new(wire::pool(pool)))
    }

    async fn create<O>(&self, spec: &PoolSpec<O>) -> Result<String, ProviderError> {
        let pool = wire::request(spec, &self.zone, &self.node, self.has_channel().await?);
        let request = self.client.create_node_pool().set_parent(&self.cluster).set_node_pool(pool);
        let operation = call(request.send()).await;
        if let Err(ProviderError::Refused(_)) = operation {
            self.has_channel.set(None);
        }
        Ok(operation?.name)
    }

    async fn delete(&self, name: &str) -> Result<String, ProviderError> {
        Ok(call(self.client.delete_node_pool().set_name(self.pool_path(name)).send()).await?.name)
    }

    async fn progress(&self, operation: &str) -> Result<OperationProgress, ProviderError> {
        let name = format!("{}/operations/{operation}", self.location);
        call(self.client.get_operation().set_name(name).send()).await.map(wire::progress)
    }
}

async fn call<T>(request: impl Future<Output = Result<T, Error>>) -> Result<T, ProviderError> {
    match tokio::time::timeout(TIMEOUT, request).await {
        Ok(result) => result.map_err(classify),
        Err(_) => Err(ProviderError::Unavailable(format!("GKE gave no answer in {TIMEOUT:?}"))),
    }
}

fn classify(error: Error) -> ProviderError {
    if error.is_authentication() || error.http_status_code() == Some(401) {
        return ProviderError::Unauthenticated(format!("{:#}", anyhow::Error::new(error)));
    }
    let Some(status) = error.status() else {
        // Not GKE's own answer, so even a 404 says nothing about a pool.
        return ProviderError::Unavailable(format!("{:#}", anyhow::Error::new(error)));
    };
    let message = format!("{}: {}", status.code.name(), status.message);
    let has_operation = status.message.contains("incompatible operation")
        || status.details.iter().any(|detail| {
            matches!(detail, StatusDetails::ErrorInfo(it) if it.reason == "CLUSTER_ALREADY_HAS_OPERATION")
        });
    match (status.code, error.http_status_code()) {
        (Code::NotFound, _) => ProviderError::NotFound(message),
        (Code::AlreadyExists, _) => ProviderError::Exists(message),
        (Code::FailedPrecondition, _) if has_operation => ProviderError::Busy(message),
        (_, Some(409 | 429)) => ProviderError::Busy(message),
        (_, Some(400..=403)) => ProviderError::Refused(message),
        _ => ProviderError::Unavailable(message),
    }
}
