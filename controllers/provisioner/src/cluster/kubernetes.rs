use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::runtime::watcher::Config;
use kube::{Api, Client};
use prometheus_client::metrics::counter::Counter;
use serde_json::{Value, json};
use slicegate_kit::object::items;
use slicegate_runtime::client::describe;
use slicegate_tpu::keys::NODE_POOL;
use slicegate_tpu::provisioning::{Owner, labels};
use tracing::warn;

use super::api::{Clock, ClusterApi};
use super::cache::{WatchCache, to_json};
use super::events;
use super::slices::SliceCaches;
use crate::event::{ObjectRef, PoolEvent};
use crate::jobset::{JobSetFacts, time};
use crate::pending::{ClaimSource, PendingPod};
use crate::settings::ProvisionerSettings;
use crate::verdict::{Usage, is_workload};

const TIMEOUT: Duration = Duration::from_secs(30);
pub(super) const PAGE_SIZE: u32 = 100;
const PARALLEL_READS: usize = 8;
/// DRANET's DeviceClass.
const NIC_CLASS: &str = "netdev.google.com";

pub struct Kubernetes {
    pub(super) client: Client,
    pub(super) settings: Rc<ProvisionerSettings>,
    pending_pods: WatchCache<PendingPod>,
    jobsets: WatchCache<JobSetFacts>,
    pub(super) slice_caches: SliceCaches,
    started: (SystemTime, Instant),
    errors: Counter,
}

fn pods() -> ApiResource {
    ApiResource::erase::<Pod>(&())
}

fn jobsets() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("jobset.x-k8s.io", "v1alpha2", "JobSet"))
}

impl Kubernetes {
    pub fn new(client: Client, settings: Rc<ProvisionerSettings>, errors: Counter) -> Self {
        let started = (SystemTime::now(), Instant::now());
        let (pending_pods, jobsets) =
            (WatchCache::new(errors.clone()), WatchCache::new(errors.clone()));
        Self {
            client,
            settings,
            pending_pods,
            jobsets,
            slice_caches: SliceCaches::new(&errors),
            started,
            errors,
        }
    }

    /// Fills the caches, for ever.
    pub async fn watch(&self) {
        let config = Config::default().page_size(PAGE_SIZE);
        // A pod that lacks JobSet's labels is watched too, so that it can be told so.
        let unbound = config.clone().fields("status.phase=Pending,spec.nodeName=");
        let pending = |pod: &Value| PendingPod::of(pod, &self.settings);
        let jobset = |jobset: &Value| Some(JobSetFacts::of(jobset));
        let what = "JobSets; is JobSet installed?";
        tokio::select! {
            () = self.pending_pods.follow("pods", self.all(&pods()), unbound, pending) => {}
            () = self.jobsets.follow(what, self.all(&jobsets()), config, jobset) => {}
        }
    }

    pub async fn synced(&self) {
        self.pending_pods.synced().await;
        self.jobsets.synced().await;
    }

    pub async fn publish(&self, events: Vec<PoolEvent>) {
        events::publish(&self.client, events, &self.errors).await;
    }

    pub(super) async fn in_time<T>(
        &self,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T> {
        let error = match tokio::time::timeout(TIMEOUT, request).await {
            Ok(Ok(found)) => return Ok(found),
            Ok(Err(error)) => anyhow!(describe(error)),
            Err(_) => anyhow!("the API server is silent"),
        };
        self.errors.inc();
        Err(error)
    }

    pub(super) fn all(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::all_with(self.client.clone(), resource)
    }

    pub(super) fn within(&self, namespace: &str, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), namespace, resource)
    }

    /// The metadata of the nodes that match any of the label selectors.
    pub(super) async fn nodes(&self, selectors: &[String]) -> Result<Vec<Value>> {
        let api = self.all(&ApiResource::erase::<Node>(&()));
        let mut nodes = Vec::new();
        for selector in selectors {
            let mut params = ListParams::default().labels(selector).limit(5 * PAGE_SIZE);
            loop {
                let page = self
                    .in_time(api.list_metadata(&params))
                    .await
                    .context("cannot list its nodes")?;
                nodes.extend(page.items.iter().map(|node| json!({"metadata": node.metadata})));
                params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
                if params.continue_token.is_none() {
                    break;
                }
            }
        }
        Ok(nodes)
    }

    pub(super) async fn workload_on_any(&self, nodes: &[Value]) -> Result<Option<ObjectRef>> {
        stream::iter(nodes)
            .map(|node| self.workload_on(node["metadata"]["name"].as_str().unwrap_or_default()))
            .buffered(PARALLEL_READS)
            .try_filter_map(|pod| std::future::ready(Ok(pod)))
            .try_next()
            .await
            .context("cannot list the pods on its nodes")
    }

    async fn workload_on(&self, node: &str) -> Result<Option<ObjectRef>> {
        let fields = format!("spec.nodeName={node},status.phase!=Succeeded,status.phase!=Failed");
        let pods =
            self.in_time(self.all(&pods()).list(&ListParams::default().fields(&fields))).await?;
        Ok(pods.into_iter().map(to_json).find(is_workload).map(|pod| ObjectRef::of("Pod", &pod)))
    }
}

impl Clock for Kubernetes {
    /// It never jumps, so setting the clock shortens no delay.
    fn now(&self) -> SystemTime {
        self.started.0 + self.started.1.elapsed()
    }
}

impl ClusterApi for Kubernetes {
    fn cached_pending_pods(&self) -> Vec<Rc<PendingPod>> {
        self.pending_pods.all()
    }

    fn cached_jobset(&self, owner: &Owner) -> Option<Rc<JobSetFacts>> {
        self.jobsets.get(&owner.namespace, &owner.jobset)
    }

    async fn pending_pod(&self, pod: &ObjectRef) -> Result<Option<Rc<PendingPod>>> {
        let live = self.in_time(self.within(&pod.namespace, &pods()).get_opt(&pod.name)).await;
        let live = live.context("cannot read the pod")?;
        let pending = live.and_then(|live| PendingPod::of(&to_json(live), &self.settings));
        Ok(pending.filter(|pending| pending.pod == *pod).map(Rc::new))
    }

    async fn jobset(&self, owner: &Owner) -> Result<Option<Rc<JobSetFacts>>> {
        // A get would answer 404 for a missing API too, and every JobSet would look gone.
        let params = ListParams::default().fields(&format!("metadata.name={}", owner.jobset));
        let found = self.in_time(self.within(&owner.namespace, &jobsets()).list(&params)).await;
        let found = found.context("cannot read the JobSet")?.into_iter().next();
        Ok(found.map(|jobset| Rc::new(JobSetFacts::of(&to_json(jobset)))))
    }

    async fn usage(&self, pool: &str, owner: &Owner) -> Result<Usage> {
        // One edited label does not hide a node.
        let by_key = format!("{}={},{NODE_POOL}!={pool}", labels::JOB_KEY, owner.key);
        let nodes = self.nodes(&[format!("{NODE_POOL}={pool}"), by_key]).await?;
        let created = |node: &Value| {
            time(&node["metadata"]["creationTimestamp"]).unwrap_or_else(|| self.now())
        };
        let newest_node = nodes
            .iter()
            .map(|node| (ObjectRef::of("Node", node), created(node)))
            .max_by_key(|it| it.1);
        Ok(Usage { newest_node, workload: self.workload_on_any(&nodes).await? })
    }

    async fn claims_nics(&self, pending: &PendingPod) -> Result<bool> {
        for ClaimSource { kind, name } in &pending.claims {
            let resource =
                ApiResource::from_gvk(&GroupVersionKind::gvk("resource.k8s.io", "v1", kind));
            let api = self.within(&pending.pod.namespace, &resource);
            let read = async {
                match api.get_opt(name).await {
                    Err(kube::Error::Api(status)) if status.code == 403 => {
                        warn!("may not get the {kind} {name}; taking it to be for no NICs");
                        Ok(None)
                    }
                    other => other,
                }
            };
            let Some(found) = self.in_time(read).await.context("cannot read the pod's claim")?
            else {
                continue;
            };
            let spec = found.data["spec"].get("spec").unwrap_or(&found.data["spec"]);
            let requests = items(&spec["devices"]["requests"]).iter();
            let mut choices =
                requests.flat_map(|it| items(&it["firstAvailable"]).iter().chain([&it["exactly"]]));
            if choices.any(|choice| choice["deviceClassName"] == NIC_CLASS) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
