//! Slices, their workloads and the ConfigMap of static pools, in the real cluster.

use std::rc::Rc;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
    PostParams, Preconditions,
};
use kube::runtime::watcher::Config;
use prometheus_client::metrics::counter::Counter;
use serde_json::{Value, json};
use slicegate_tpu::keys::{NODE_POOL, PARTITION_PREFIX, TPU_SLICE};
use slicegate_workloads::slice_objects::SliceSpec;
use slicegate_workloads::slice_objects::keys::{
    FINALIZER, HOLD, LONG_NAMES, OWNER_KIND, OWNER_NAME, OWNER_NAMESPACE,
};

use super::api::{SliceApi, StaticPoolApi};
use super::cache::{WatchCache, to_json};
use super::kubernetes::{Kubernetes, PAGE_SIZE};
use crate::slices::{OwnerKind, Slice, SliceOwner, SliceWorkload, WorkloadEdit};
use crate::static_pools::{CONFIG_MAP, Declared, Occupancy};

pub(super) struct SliceCaches {
    slices: WatchCache<Slice>,
    /// In the order of [`OwnerKind::ALL`].
    workloads: [WatchCache<SliceWorkload>; 2],
    declared: WatchCache<Declared>,
}

impl SliceCaches {
    pub fn new(errors: &Counter) -> Self {
        Self {
            slices: WatchCache::new(errors.clone()),
            workloads: OwnerKind::ALL.map(|_| WatchCache::new(errors.clone()).of_optional_kind()),
            declared: WatchCache::new(errors.clone()),
        }
    }
}

fn slices() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("accelerator.gke.io", "v1beta1", "Slice"))
}

fn config_maps() -> ApiResource {
    ApiResource::erase::<ConfigMap>(&())
}

fn resource(kind: OwnerKind) -> ApiResource {
    let (group, version) = kind.facts().api_version.split_once('/').unwrap_or_default();
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind.facts().kind))
}

fn named(name: &str) -> String {
    format!("metadata.name={name}")
}

/// A write with a precondition that no longer holds gives false.
fn unless_changed<T>(result: kube::Result<T>) -> kube::Result<bool> {
    match result {
        Err(kube::Error::Api(status)) if [404, 409].contains(&status.code) => Ok(false),
        other => other.map(|_| true),
    }
}

impl Kubernetes {
    /// Fills the caches of Slices and static pools, for ever.
    pub async fn watch_slices(&self) {
        let (caches, config) = (&self.slice_caches, Config::default().page_size(PAGE_SIZE));
        let workloads =
            OwnerKind::ALL.into_iter().zip(&caches.workloads).map(async |(kind, cache)| {
                // A watch of a missing kind would fill the log with its 404s.
                while self.lacks(&resource(kind)).await {
                    cache.set_empty();
                    tokio::time::sleep(self.settings.gc_interval).await;
                }
                let summarise = |object: &Value| SliceWorkload::of(kind, object);
                cache
                    .follow(
                        kind.facts().resource,
                        self.all(&resource(kind)),
                        config.clone(),
                        summarise,
                    )
                    .await;
            });
        let config_map = self.within(&self.settings.slices.namespace, &config_maps());
        let only = config.clone().fields(&named(CONFIG_MAP));
        let declared = |object: &Value| Some(Declared::of(object, &self.settings));
        let what = "Slices; has the cluster GKE's slice controller?";
        tokio::select! {
            _ = futures::future::join_all(workloads) => {}
            () = caches.slices.follow(what, self.all(&slices()), config.clone(), |it| Some(Slice::of(it))) => {}
            () = caches.declared.follow("the ConfigMap of static pools", config_map, only, declared) => {}
        }
    }

    pub fn has_synced_slices(&self) -> bool {
        self.slice_caches.slices.has_synced()
            && self.slice_caches.workloads.iter().all(WatchCache::has_synced)
    }

    pub fn has_synced_declared(&self) -> bool {
        self.slice_caches.declared.has_synced()
    }

    async fn lacks(&self, resource: &ApiResource) -> bool {
        let groups = self.in_time(self.client.list_api_groups()).await;
        groups.is_ok_and(|list| list.groups.iter().all(|group| group.name != resource.group))
    }

    /// A get would answer 404 for a missing API too, and every object would look gone.
    async fn find(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>> {
        let params = ListParams::default().fields(&named(name));
        let found = self.in_time(self.within(namespace, resource).list(&params)).await;
        Ok(found
            .with_context(|| format!("cannot read the {}", resource.kind))?
            .into_iter()
            .next()
            .map(to_json))
    }
}

impl SliceApi for Kubernetes {
    fn cached_workloads(&self) -> Vec<Rc<SliceWorkload>> {
        self.slice_caches.workloads.iter().flat_map(WatchCache::all).collect()
    }

    fn cached_slices(&self) -> Vec<Rc<Slice>> {
        self.slice_caches.slices.all()
    }

    async fn workload(&self, owner: &SliceOwner) -> Result<Option<Rc<SliceWorkload>>> {
        let found = self.find(&resource(owner.kind), &owner.namespace, &owner.name).await?;
        Ok(found.and_then(|object| SliceWorkload::of(owner.kind, &object)).map(Rc::new))
    }

    async fn slices(&self) -> Result<Vec<Rc<Slice>>> {
        let found = self.in_time(self.all(&slices()).list(&ListParams::default())).await;
        Ok(found
            .context("cannot list the Slices")?
            .into_iter()
            .map(|it| Rc::new(Slice::of(&to_json(it))))
            .collect())
    }

    async fn create_slice(&self, owner: &SliceOwner, name: &str, spec: &SliceSpec) -> Result<()> {
        let spec =
            json!({"type": "tpu7x", "topology": spec.topology, "partitionIds": spec.partitions});
        let mut slice = DynamicObject::new(name, &slices()).data(json!({"spec": spec}));
        let labels = [
            (OWNER_KIND, owner.kind.label()),
            (OWNER_NAME, owner.name.clone()),
            (OWNER_NAMESPACE, owner.namespace.clone()),
        ];
        slice.metadata.labels =
            Some(labels.into_iter().map(|(key, value)| (key.into(), value)).collect());
        self.in_time(self.all(&slices()).create(&PostParams::default(), &slice)).await.map(drop)
    }

    async fn delete_slice(&self, slice: &Slice) -> Result<()> {
        let only = Preconditions { uid: Some(slice.uid.clone()), resource_version: None };
        let (api, params) = (self.all(&slices()), DeleteParams::default().preconditions(only));
        self.in_time(async { unless_changed(api.delete(&slice.name, &params).await) })
            .await
            .map(drop)
    }

    async fn edit(&self, workload: &SliceWorkload, edit: &WorkloadEdit) -> Result<bool> {
        let mut patch = json!({"metadata": {"resourceVersion": workload.resource_version}});
        if let Some(is_needed) = edit.finalizer {
            let others =
                workload.finalizers.iter().map(String::as_str).filter(|name| *name != FINALIZER);
            patch["metadata"]["finalizers"] =
                others.chain(is_needed.then_some(FINALIZER)).collect();
        }
        if let Some(hold) = edit.hold {
            patch["metadata"]["annotations"][HOLD] =
                hold.map(|generation| generation.to_string()).into();
        }
        if let Some(names) = &edit.long_names {
            patch["metadata"]["annotations"][LONG_NAMES] = names.as_str().into();
        }
        if let Some(suspend) = edit.suspend {
            patch["spec"]["suspend"] = suspend.into();
        }
        let SliceOwner { kind, namespace, name } = &workload.owner;
        let params =
            PatchParams { field_manager: Some(crate::NAME.into()), ..PatchParams::default() };
        let api = self.within(namespace, &resource(*kind));
        self.in_time(async { unless_changed(api.patch(name, &params, &Patch::Merge(patch)).await) })
            .await
    }
}

impl StaticPoolApi for Kubernetes {
    fn cached_declared(&self) -> Option<Rc<Declared>> {
        self.slice_caches.declared.get(&self.settings.slices.namespace, CONFIG_MAP)
    }

    async fn declared(&self) -> Result<Option<Rc<Declared>>> {
        let found = self.find(&config_maps(), &self.settings.slices.namespace, CONFIG_MAP).await?;
        Ok(found.map(|object| Rc::new(Declared::of(&object, &self.settings))))
    }

    async fn occupancy(&self, pool: &str) -> Result<Occupancy> {
        let nodes = self.nodes(&[format!("{NODE_POOL}={pool}")]).await?;
        let labels =
            || nodes.iter().filter_map(|node| node["metadata"]["labels"].as_object()).flatten();
        let values = |is_meant: fn(&str) -> bool| {
            labels()
                .filter(|(key, _)| is_meant(key))
                .filter_map(|(_, value)| value.as_str().map(String::from))
                .collect()
        };
        Ok(Occupancy {
            partitions: values(|key| key.starts_with(PARTITION_PREFIX) && key.ends_with("-id")),
            slices: values(|key| key == TPU_SLICE),
            workload: self.workload_on_any(&nodes).await?,
        })
    }
}
