use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

use futures::StreamExt;
use kube::api::{Api, ApiResource, DynamicObject};
use kube::runtime::watcher::{self, Event, watcher};
use serde_json::Value;
use tokio::task::JoinHandle;

use super::WatchState;
use super::api::{ApiServer, describe};
use crate::context::store::Store;
use crate::context::{ListQuery, View};

/// Whole pods are large, and a page is held in memory until it is pruned.
const PAGE_SIZE: u32 = 250;
const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(15);

/// Keeps a store of one view current, until it is dropped.
pub struct Watch {
    view: Arc<View>,
    cache: Arc<RwLock<Cache>>,
    task: JoinHandle<()>,
}

struct Cache {
    /// `None` while it cannot be trusted to follow the cluster.
    store: Option<Store>,
    has_synced: bool,
    trouble: Option<String>,
}

impl Watch {
    pub fn start(api: Arc<ApiServer>, view: Arc<View>) -> Self {
        let trouble = Some("it is still loading".into());
        let cache = Arc::new(RwLock::new(Cache { store: None, has_synced: false, trouble }));
        let follower = Follower { api, view: view.clone(), cache: cache.clone() };
        Self { view, cache, task: tokio::spawn(follower.run()) }
    }

    pub fn view(&self) -> &Arc<View> {
        &self.view
    }

    /// `None` while the watch loads or is down.
    pub fn list(&self, query: &ListQuery) -> Option<String> {
        let cache = self.cache.read().unwrap_or_else(PoisonError::into_inner);
        cache.store.as_ref().map(|store| store.list(query))
    }

    pub fn state(&self) -> WatchState {
        let cache = self.cache.read().unwrap_or_else(PoisonError::into_inner);
        let kind = self.view.kind.to_string();
        WatchState { kind, has_synced: cache.has_synced, trouble: cache.trouble.clone() }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Follower {
    api: Arc<ApiServer>,
    view: Arc<View>,
    cache: Arc<RwLock<Cache>>,
}

impl Follower {
    fn cache(&self) -> RwLockWriteGuard<'_, Cache> {
        self.cache.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts anew after any error: a quiet watch gives no sign that it has recovered.
    async fn run(self) {
        let mut delay = FIRST_RETRY;
        loop {
            let started = tokio::time::Instant::now();
            let trouble = self.follow().await;
            tracing::warn!(kind = %self.view.kind, trouble, "a watch is down, so lists go to the API server");
            {
                let mut cache = self.cache();
                (cache.store, cache.trouble) = (None, Some(trouble));
            }
            let ran_well = started.elapsed() > 4 * SLOWEST_RETRY;
            delay = if ran_well { FIRST_RETRY } else { SLOWEST_RETRY.min(2 * delay) };
            tokio::time::sleep(delay).await;
        }
    }

    /// Runs until the watch fails, and says why it did.
    async fn follow(&self) -> String {
        let resource = match self.api.discover(&self.view.kind).await {
            Ok(discovered) => discovered.resource,
            Err(trouble) => return trouble,
        };
        let objects = Api::<DynamicObject>::all_with(self.api.client.clone(), &resource);
        let config =
            watcher::Config::default().labels(&self.view.selector_text).page_size(PAGE_SIZE);
        let mut events = watcher(objects, config).boxed();
        let mut loading = None;
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => self.apply(event, &resource, &mut loading),
                Err(error) => return explain(&error),
            }
        }
        "the watch ended".into()
    }

    fn apply(
        &self,
        event: Event<DynamicObject>,
        resource: &ApiResource,
        loading: &mut Option<Store>,
    ) {
        match event {
            Event::Init => *loading = Some(Store::new(self.view.clone())),
            Event::InitApply(object) => {
                if let Some(store) = loading {
                    store.put(to_json(object, resource));
                }
            }
            Event::InitDone => {
                *self.cache() = Cache { store: loading.take(), has_synced: true, trouble: None };
                tracing::info!(kind = %self.view.kind, "a watch is in sync");
            }
            Event::Apply(object) => {
                let object = to_json(object, resource);
                if let Some(store) = &mut self.cache().store {
                    store.put(object);
                }
            }
            Event::Delete(DynamicObject { metadata, .. }) => {
                if let Some(store) = &mut self.cache().store {
                    store.remove(
                        &metadata.namespace.unwrap_or_default(),
                        &metadata.name.unwrap_or_default(),
                    );
                }
            }
        }
    }
}

fn to_json(mut object: DynamicObject, resource: &ApiResource) -> Value {
    object.metadata.managed_fields = None;
    let mut json = match object.data {
        Value::Object(fields) => fields,
        _ => Default::default(),
    };
    json.insert("apiVersion".into(), resource.api_version.clone().into());
    json.insert("kind".into(), resource.kind.clone().into());
    json.insert("metadata".into(), serde_json::to_value(object.metadata).unwrap_or_default());
    json.into()
}

fn explain(error: &watcher::Error) -> String {
    use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => describe(error),
        watcher::Error::WatchError(status) => status.message.clone(),
        other => other.to_string(),
    }
}
