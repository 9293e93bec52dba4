//! The environment variables. Reading them does no I/O.

mod env;
mod slices;
#[cfg(test)]
mod tests;

use std::time::Duration;

use reqwest::Url;
use slicegate_runtime::parse_duration;
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_tpu::provisioning::labels::is_system;

pub use self::env::segment;
use self::env::{Environment, VariableLookup, boolean, label_key, number, positive_duration, word};
pub use self::slices::SliceSettings;
use crate::pool::Network;

pub const HELP: &str = "\
Other settings are environment variables. The main ones:
  PROVIDER                 gke, or mock to register Node objects and call no cloud
  GCP_PROJECT_ID, GCP_CLUSTER, GCP_CLUSTER_LOCATION, GCP_ZONE
                           the cluster and the zone of new pools [default: the node's own]
  DRY_RUN                  true to only report what would be done
  PAUSE_CREATION           true to make no pools, and still clean up
  MAX_NODE_POOLS           the most pools to own
  NODEPOOL_DELETION_DELAY  how long a pool outlives its JobSet [default: 30s]
  ENABLE_SLICE_CONTROLLER  true to keep static pools, and make Slices
docs/provisioner-settings.md lists them all.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProviderKind {
    Gke,
    Mock,
}

#[derive(Clone, Debug)]
pub struct ProvisionerSettings {
    pub provider: ProviderKind,
    pub api: ApiSettings,
    pub node: NodeSettings,
    pub slices: SliceSettings,
    pub pod_resource: String,
    pub dry_run: bool,
    pub pause_creation: bool,
    pub max_pools: Option<usize>,
    pub node_min_lifespan: Duration,
    pub deletion_delay: Duration,
    pub suspended_ttl: Option<Duration>,
    pub concurrency: usize,
    pub poll_interval: Duration,
    pub gc_interval: Duration,
    backoff_base: Duration,
    pub backoff_max: Duration,
}

/// Where GKE is. What is `None` comes from the metadata server.
#[derive(Clone, Debug)]
pub struct ApiSettings {
    pub project: Option<String>,
    pub cluster: Option<String>,
    pub location: Option<String>,
    pub zone: Option<String>,
    pub endpoint: Option<String>,
    pub anonymous: bool,
}

/// What new nodes get.
#[derive(Clone, Debug)]
pub struct NodeSettings {
    pub service_account: Option<String>,
    pub allowed_service_accounts: Vec<String>,
    pub tags: Vec<String>,
    pub copied_labels: Vec<String>,
    pub secondary_disk: Option<String>,
    pub image_streaming: bool,
    pub secure_boot: bool,
    pub networks: Vec<Network>,
    pub disk_type: Option<String>,
    pub kms_key: Option<String>,
    pub confidential_storage: bool,
    pub force_on_demand: bool,
    pub max_pods: u32,
}

impl ProvisionerSettings {
    pub fn read(lookup: VariableLookup) -> anyhow::Result<Self> {
        let mut env = Environment::new(lookup);
        let seconds = Duration::from_secs;
        let provider = env.get("PROVIDER", provider_kind).unwrap_or(ProviderKind::Gke);
        let settings = Self {
            provider,
            api: ApiSettings::read(&mut env, provider),
            node: NodeSettings::read(&mut env),
            slices: SliceSettings::read(&mut env),
            pod_resource: env.get("POD_RESOURCE_TYPE", label_key).unwrap_or(TPU_RESOURCE.into()),
            dry_run: env.get("DRY_RUN", boolean).unwrap_or(false),
            pause_creation: env.get("PAUSE_CREATION", boolean).unwrap_or(false),
            max_pools: env.get("MAX_NODE_POOLS", number(1, 100_000)).map(|most| most as usize),
            node_min_lifespan: env
                .get("NODE_MIN_LIFESPAN", positive_duration)
                .unwrap_or(seconds(10)),
            deletion_delay: env
                .get("NODEPOOL_DELETION_DELAY", parse_duration)
                .unwrap_or(seconds(30)),
            suspended_ttl: env.get("SUSPENDED_JOBSET_TTL", positive_duration),
            concurrency: env.get("CONCURRENCY", number(1, 1000)).unwrap_or(3) as usize,
            poll_interval: env.get("POLL_INTERVAL", positive_duration).unwrap_or(seconds(5)),
            gc_interval: env.get("GC_INTERVAL", positive_duration).unwrap_or(seconds(60)),
            backoff_base: env.get("BACKOFF_BASE_DELAY", positive_duration).unwrap_or(seconds(5)),
            backoff_max: env.get("BACKOFF_MAX_DELAY", positive_duration).unwrap_or(seconds(300)),
        };
        let Self { backoff_base: base, backoff_max: max, .. } = settings;
        env.require(
            base <= max,
            &format!("BACKOFF_BASE_DELAY ({base:?}) must not exceed BACKOFF_MAX_DELAY ({max:?})"),
        );
        env.finish().map(|()| settings)
    }

    /// The wait after a failure that follows `earlier_failures` others.
    pub fn backoff(&self, earlier_failures: u32) -> Duration {
        let factor = 2_u32.saturating_pow(earlier_failures);
        self.backoff_base.saturating_mul(factor).min(self.backoff_max)
    }
}

impl ApiSettings {
    fn read(env: &mut Environment, provider: ProviderKind) -> Self {
        let api = Self {
            project: env.get("GCP_PROJECT_ID", segment),
            cluster: env.get("GCP_CLUSTER", segment),
            location: env.get("GCP_CLUSTER_LOCATION", segment),
            zone: env.get("GCP_ZONE", segment),
            endpoint: env.get("GKE_ENDPOINT", endpoint),
            anonymous: env.get("GKE_CREDENTIALS", is_anonymous).unwrap_or(false),
        };
        let is_plain = api.endpoint.as_ref().is_some_and(|url| url.starts_with("http:"));
        env.require(
            !is_plain || api.anonymous,
            "GKE_ENDPOINT would send a token over plain HTTP: use https, or set \
             GKE_CREDENTIALS=anonymous",
        );
        // Without credentials this is not Google's cloud, so there is no metadata server to ask.
        let is_complete =
            [&api.project, &api.cluster, &api.location, &api.zone].iter().all(|it| it.is_some());
        env.require(
            provider == ProviderKind::Mock
                || !api.anonymous
                || (is_complete && api.endpoint.is_some()),
            "GKE_CREDENTIALS=anonymous needs GKE_ENDPOINT, GCP_PROJECT_ID, GCP_CLUSTER, \
             GCP_CLUSTER_LOCATION and GCP_ZONE",
        );
        api
    }
}

impl NodeSettings {
    fn read(env: &mut Environment) -> Self {
        let secondary_disk = env.get("GCP_NODE_SECONDARY_DISK", word);
        let image_streaming =
            env.get("ENABLE_IMAGE_STREAMING", boolean).unwrap_or(secondary_disk.is_some());
        env.require(
            image_streaming || secondary_disk.is_none(),
            "GCP_NODE_SECONDARY_DISK needs image streaming, but ENABLE_IMAGE_STREAMING is false",
        );
        Self {
            service_account: env.get("GCP_NODE_SERVICE_ACCOUNT", word),
            allowed_service_accounts: env.list("GCP_NODE_SERVICE_ACCOUNT_ALLOWLIST", word),
            tags: env.list("GCP_NODE_TAGS", word),
            copied_labels: env.list("GCP_POD_TO_NODE_LABELS", copyable_label),
            secondary_disk,
            image_streaming,
            secure_boot: env.get("GCP_NODE_SECURE_BOOT", boolean).unwrap_or(true),
            networks: env.list("GCP_NODE_ADDITIONAL_NETWORKS", str::parse),
            disk_type: env.get("GCP_NODE_DISK_TYPE", word),
            kms_key: env.get("GCP_NODE_BOOT_DISK_KMS_KEY", word),
            confidential_storage: env
                .get("GCP_NODE_CONFIDENTIAL_STORAGE", boolean)
                .unwrap_or(false),
            force_on_demand: env.get("GCP_FORCE_ON_DEMAND", boolean).unwrap_or(false),
            max_pods: env.get("GKE_MAX_PODS_PER_NODE", number(8, 512)).unwrap_or(15),
        }
    }
}

fn provider_kind(text: &str) -> Result<ProviderKind, String> {
    match text.to_ascii_lowercase().as_str() {
        "gke" => Ok(ProviderKind::Gke),
        "mock" => Ok(ProviderKind::Mock),
        _ => Err("expected gke or mock".into()),
    }
}

fn is_anonymous(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "default" => Ok(false),
        "anonymous" => Ok(true),
        _ => Err("expected default or anonymous".into()),
    }
}

fn endpoint(text: &str) -> Result<String, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(|url| url.as_str().trim_end_matches('/').into())
        .ok_or_else(|| "expected a URL such as https://container.googleapis.com".into())
}

fn copyable_label(text: &str) -> Result<String, String> {
    match is_system(text) {
        true => Err(format!("{text:?} is set by the provisioner, GKE or the kubelet")),
        false => label_key(text),
    }
}
