//! Uncached reads, and the writes of a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use futures::{StreamExt, stream};
use kube::api::{Api, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use serde_json::{Value, json};
use task_group::keys;
use tracing::{debug, info, warn};

use super::{ClusterError, WatchedKind};
use crate::metrics::GroupMetrics;
use crate::observed::{ObjectKey, Observed, Summary, TaskResource};
use crate::plan::{PassPlan, PodEdit};

const TIMEOUT: Duration = Duration::from_secs(40);
/// Requests in flight for one group. The gates of a large group should lift close together.
const PARALLEL: usize = 16;

#[derive(Clone)]
pub struct Client {
    client: kube::Client,
    metrics: GroupMetrics,
}

impl Client {
    pub fn new(client: kube::Client, metrics: GroupMetrics) -> Self {
        Self { client, metrics }
    }

    /// An empty namespace means the whole cluster.
    pub fn api(&self, kind: WatchedKind, namespace: &str) -> Api<DynamicObject> {
        match namespace {
            "" => Api::all_with(self.client.clone(), &kind.resource()),
            _ => Api::namespaced_with(self.client.clone(), namespace, &kind.resource()),
        }
    }

    /// Fails if a watch could never start. An API server that is merely away is waited for.
    pub async fn check_access(&self) -> anyhow::Result<()> {
        for kind in [
            WatchedKind::Group,
            WatchedKind::TaskResource,
            WatchedKind::Pod,
            WatchedKind::Namespace,
        ] {
            let (api, one) = (self.api(kind, ""), ListParams::default().limit(1));
            let Err(error) = send("list", kind, &ObjectKey::default(), api.list(&one)).await else {
                continue;
            };
            let (resource, message) = (kind.resource(), error.message);
            match error.code {
                Some(404) => bail!(
                    "the cluster has no CRD {}.{}; install Kuscia's CRDs, or those of the Helm \
                     chart with taskGroups.installCRDs=true",
                    resource.plural,
                    resource.group
                ),
                Some(401 | 403) => bail!("cannot list {}: {message}", resource.plural),
                _ => {
                    warn!("cannot list {} yet: {message}", resource.plural);
                    break;
                }
            }
        }
        Ok(())
    }

    pub async fn get(
        &self,
        kind: WatchedKind,
        key: &ObjectKey,
    ) -> Result<Option<DynamicObject>, ClusterError> {
        match send("get", kind, key, self.api(kind, &key.namespace).get(&key.name)).await {
            Err(error) if error.code == Some(404) => Ok(None),
            found => found.map(Some),
        }
    }

    /// The TaskResources in a namespace that are labelled as the group's.
    pub async fn resources_of(
        &self,
        group_uid: &str,
        namespace: &str,
    ) -> Result<BTreeMap<ObjectKey, Arc<TaskResource>>, ClusterError> {
        let (kind, any) = (WatchedKind::TaskResource, ObjectKey::new(namespace, "*"));
        let labelled = ListParams::default().labels(&format!("{}={group_uid}", keys::GROUP_UID));
        let found = send("list", kind, &any, self.api(kind, namespace).list(&labelled)).await?;
        Ok(found.iter().map(|one| (ObjectKey::of(one), Arc::new(TaskResource::of(one)))).collect())
    }

    /// Replaces the entries of `keys` by what the API server holds now.
    pub async fn refresh<T: Summary>(
        &self,
        kind: WatchedKind,
        keys: BTreeSet<ObjectKey>,
        objects: &mut BTreeMap<ObjectKey, Arc<T>>,
    ) -> Result<(), ClusterError> {
        let reads = keys.into_iter().map(|key| async move { (self.get(kind, &key).await, key) });
        let mut reads = stream::iter(reads).buffer_unordered(PARALLEL);
        while let Some((found, key)) = reads.next().await {
            match found? {
                Some(object) => objects.insert(key, Arc::new(T::of(&object))),
                None => objects.remove(&key),
            };
        }
        Ok(())
    }

    /// Carries out the plan, step by step, until a step fails.
    pub async fn apply(&self, seen: &Observed, plan: &PassPlan) -> Result<(), ClusterError> {
        let group = ObjectKey::of(&seen.object);
        let mut version = seen.object.metadata.resource_version.clone();
        if let Some(spec) = &plan.spec {
            let patch = json!({"metadata": {"resourceVersion": version}, "spec": spec});
            version = self.patch(WatchedKind::Group, &group, Patch::Merge(patch)).await?;
        }

        let mut creates = Vec::new();
        for (key, resource) in &plan.new_resources {
            creates.push(self.create(key, resource));
        }
        all(creates).await?;

        let mut patches = Vec::new();
        for (key, status) in &plan.resources {
            // TaskResources have no status subresource.
            let metadata = json!({"resourceVersion": seen.resources[key].version});
            let patch = Patch::Merge(json!({"metadata": metadata, "status": status}));
            patches.push(self.patch(WatchedKind::TaskResource, key, patch));
        }
        all(patches).await?;

        let mut patches = Vec::new();
        for (key, edit) in &plan.pods {
            patches.push(self.patch(
                WatchedKind::Pod,
                key,
                pod_patch(&seen.pods[key].version, edit),
            ));
        }
        all(patches).await?;

        if plan.status != seen.status {
            let patch = json!({"metadata": {"resourceVersion": version}, "status": plan.status});
            let (api, patch, options) =
                (self.api(WatchedKind::Group, ""), Patch::Merge(patch), patch_options());
            let request = api.patch_status(&group.name, &options, &patch);
            self.write("patch the status of", WatchedKind::Group, &group, request).await?;
        }
        if plan.status.phase != seen.status.phase {
            info!(group = group.name, phase = plan.status.phase, "entered a phase");
            self.metrics.count_transition(&plan.status.phase);
        }
        Ok(())
    }

    async fn create(
        &self,
        key: &ObjectKey,
        resource: &DynamicObject,
    ) -> Result<Option<String>, ClusterError> {
        let api = self.api(WatchedKind::TaskResource, &key.namespace);
        let options =
            PostParams { field_manager: Some(crate::NAME.into()), ..PostParams::default() };
        self.write("create", WatchedKind::TaskResource, key, api.create(&options, resource)).await
    }

    async fn patch(
        &self,
        kind: WatchedKind,
        key: &ObjectKey,
        patch: Patch<Value>,
    ) -> Result<Option<String>, ClusterError> {
        let (api, options) = (self.api(kind, &key.namespace), patch_options());
        self.write("patch", kind, key, api.patch(&key.name, &options, &patch)).await
    }

    /// Gives the object's new version.
    async fn write(
        &self,
        verb: &'static str,
        kind: WatchedKind,
        key: &ObjectKey,
        request: impl Future<Output = kube::Result<DynamicObject>>,
    ) -> Result<Option<String>, ClusterError> {
        debug!("{verb} {} {key}", kind.name());
        self.metrics.writes.inc();
        Ok(send(verb, kind, key, request).await?.metadata.resource_version)
    }
}

async fn send<T>(
    verb: &'static str,
    kind: WatchedKind,
    key: &ObjectKey,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<T, ClusterError> {
    let answer = tokio::time::timeout(TIMEOUT, request).await;
    let answer = answer.map_err(|_| None).and_then(|answer| answer.map_err(Some));
    answer.map_err(|cause| ClusterError::new(verb, kind, key, cause))
}

/// Sends every request, since one refused pod must not hold the rest. A fault outranks a race.
async fn all<T>(
    requests: Vec<impl Future<Output = Result<T, ClusterError>>>,
) -> Result<(), ClusterError> {
    let answers: Vec<_> = stream::iter(requests).buffered(PARALLEL).collect().await;
    answers
        .into_iter()
        .filter_map(Result::err)
        .min_by_key(ClusterError::is_race)
        .map_or(Ok(()), Err)
}

fn patch_options() -> PatchParams {
    PatchParams { field_manager: Some(crate::NAME.into()), ..PatchParams::default() }
}

fn pod_patch(version: &str, edit: &PodEdit) -> Patch<Value> {
    let mut patch = json!({"metadata": {"resourceVersion": version}});
    let metadata = &mut patch["metadata"];
    if let Some(link) = &edit.link {
        metadata["labels"] =
            json!({keys::GROUP_UID: link.group_uid, keys::RESOURCE_UID: link.resource_uid});
        metadata["annotations"][keys::RESOURCE] = json!(link.resource_name);
    }
    if let Some(stamp) = &edit.stamp {
        metadata["annotations"][keys::RESERVING_SINCE] = json!(stamp);
    }
    if edit.lift_gate {
        patch["spec"] = json!({"schedulingGates": [{"name": keys::GATE, "$patch": "delete"}]});
    }
    Patch::Strategic(patch)
}
