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
use slicegate_runtime::client::describe;
use slicegate_tpu::keys::NODE_POOL;
use slicegate_tpu::provisioning::{Owner, labels};

use super::api::ClusterApi;
use super::cache::{WatchCache, to_json};
use super::events;
use crate::event::{ObjectRef, PoolEvent};
use crate::jobset::{JobSetFacts, time};
use crate::pending::PendingPod;
use crate::settings::ProvisionerSettings;
use crate::verdict::{Usage, is_workload};

const TIMEOUT: Duration = Duration::from_secs(30);
const PAGE_SIZE: u32 = 100;
const PARALLEL_READS: usize = 8;

pub struct Kubernetes {
    client: Client,
    settings: Rc<ProvisionerSettings>,
    pending_pods: WatchCache<PendingPod>,
    jobsets: WatchCache<JobSetFacts>,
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
        Self { client, settings, pending_pods, jobsets, started, errors }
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

    async fn in_time<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        let error = match tokio::time::timeout(TIMEOUT, request).await {
            Ok(Ok(found)) => return Ok(found),
            Ok(Err(error)) => anyhow!(describe(error)),
            Err(_) => anyhow!("the API server is silent"),
        };
        self.errors.inc();
        Err(error)
    }

    fn all(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::all_with(self.client.clone(), resource)
    }

    fn within(&self, namespace: &str, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), namespace, resource)
    }

    /// The pool's nodes, with their times of creation. One edited label does not hide a node.
    async fn nodes(&self, pool: &str, owner: &Owner) -> Result<Vec<(ObjectRef, SystemTime)>> {
        let api = self.all(&ApiResource::erase::<Node>(&()));
        let by_key = format!("{}={},{NODE_POOL}!={pool}", labels::JOB_KEY, owner.key);
        let mut nodes = Vec::new();
        for selector in [format!("{NODE_POOL}={pool}"), by_key] {
            let mut params = ListParams::default().labels(&selector).limit(5 * PAGE_SIZE);
            loop {
                let page = self.in_time(api.list_metadata(&params)).await?;
                nodes.extend(page.items.iter().map(|node| {
                    let node = json!({"metadata": node.metadata});
                    let created = time(&node["metadata"]["creationTimestamp"]);
                    (ObjectRef::of("Node", &node), created.unwrap_or_else(|| self.now()))
                }));
                params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
                if params.continue_token.is_none() {
                    break;
                }
            }
        }
        Ok(nodes)
    }

    async fn workload_on(&self, node: &str) -> Result<Option<ObjectRef>> {
        let fields = format!("spec.nodeName={node},status.phase!=Succeeded,status.phase!=Failed");
        let pods =
            self.in_time(self.all(&pods()).list(&ListParams::default().fields(&fields))).await?;
        Ok(pods.into_iter().map(to_json).find(is_workload).map(|pod| ObjectRef::of("Pod", &pod)))
    }
}

impl ClusterApi for Kubernetes {
    /// It never jumps, so setting the clock shortens no delay.
    fn now(&self) -> SystemTime {
        self.started.0 + self.started.1.elapsed()
    }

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
        let nodes = self.nodes(pool, owner).await.context("cannot list its nodes")?;
        let workload = stream::iter(&nodes)
            .map(|(node, _)| self.workload_on(&node.name))
            .buffered(PARALLEL_READS)
            .try_filter_map(|pod| std::future::ready(Ok(pod)))
            .try_next()
            .await
            .context("cannot list the pods on its nodes")?;
        Ok(Usage { newest_node: nodes.into_iter().max_by_key(|(_, created)| *created), workload })
    }
}
