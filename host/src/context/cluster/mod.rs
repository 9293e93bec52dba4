//! Context from a live cluster: watches for cached lists, the API server for all else.

mod api;
mod cache;
mod calls;
mod list_watch;
mod recent;
mod replicas;
mod slow_lists;
mod watch;

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Instant;

use anyhow::Result;
use kube::Client;
use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_runtime::client;

use self::api::ApiServer;
use self::calls::Calls;
use self::recent::Recent;
use self::slow_lists::SlowLists;
use self::watch::Watch;
pub use self::watch::WatchState;
use super::{Answer, ContextSource, ListQuery, View};

/// A client from this kubeconfig, or else from `KUBECONFIG`, `~/.kube/config` or the pod's account.
pub async fn connect(kubeconfig: Option<&Path>) -> Result<Client> {
    client::connect(kubeconfig, "the kubeconfig").await
}

pub struct ClusterContext {
    api: Arc<ApiServer>,
    /// `None` where every list goes to the API server.
    watches: Option<RwLock<Vec<Arc<Watch>>>>,
    recent_gets: Recent<Result<Option<Value>, String>>,
    recent_reviews: Recent<Value>,
    calls: Calls,
    slow_lists: SlowLists,
}

impl ClusterContext {
    /// Reads all from the API server, which suits a single run.
    pub fn direct(client: Client) -> Self {
        Self {
            api: Arc::new(ApiServer::new(client)),
            watches: None,
            recent_gets: Recent::default(),
            recent_reviews: Recent::default(),
            calls: Calls::new(usize::MAX),
            slow_lists: SlowLists::default(),
        }
    }

    /// Answers cached lists from watches. At most `max_waiting` calls wait for the API server and
    /// the rest fail at once, so that a slow one cannot tie up every instance.
    pub fn watching(client: Client, max_waiting: usize) -> Self {
        Self {
            watches: Some(RwLock::default()),
            calls: Calls::new(max_waiting),
            ..Self::direct(client)
        }
    }

    /// Watches these views from now on, and no others until they are listed.
    pub fn watch_only<'a>(&self, views: impl Iterator<Item = &'a Arc<View>>) {
        let wanted: Vec<_> = views.filter_map(|view| self.watch(view)).collect();
        if let Some(watches) = &self.watches {
            let mut watches = watches.write().unwrap_or_else(PoisonError::into_inner);
            watches.retain(|watch| wanted.iter().any(|wanted| Arc::ptr_eq(watch, wanted)));
        }
    }

    /// Each watch's kind, with what keeps it from being current.
    pub fn watch_states(&self) -> Vec<WatchState> {
        let Some(watches) = &self.watches else { return Vec::new() };
        let watches = watches.read().unwrap_or_else(PoisonError::into_inner);
        watches.iter().map(|watch| watch.state()).collect()
    }

    fn watch(&self, view: &Arc<View>) -> Option<Arc<Watch>> {
        let watches = self.watches.as_ref()?;
        let find =
            |watches: &[Arc<Watch>]| watches.iter().find(|each| each.view() == view).cloned();
        let running = find(&watches.read().unwrap_or_else(PoisonError::into_inner));
        running.or_else(|| {
            let mut watches = watches.write().unwrap_or_else(PoisonError::into_inner);
            if find(&watches).is_none() {
                watches.push(Arc::new(Watch::start(self.api.clone(), view.clone())));
            }
            find(&watches)
        })
    }
}

impl ContextSource for ClusterContext {
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>> {
        Box::pin(async move {
            let key = (!query.disable_cache).then(|| format!("{query:?}"));
            if let Some(answer) = key.as_ref().and_then(|key| self.recent_gets.find(key)) {
                return answer;
            }
            let answer = self.calls.make("get", &query.kind, self.api.get(query)).await;
            // An absent object may be there in a moment.
            let lasts = match &answer {
                Ok(object) => object.is_some(),
                Err(failure) => failure.is_refusal,
            };
            let answer = answer.map_err(|failure| failure.text);
            if let Some(key) = key.filter(|_| lasts) {
                self.recent_gets.remember(key, &answer);
            }
            answer
        })
    }

    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String> {
        Box::pin(async move {
            // While a namespace loads or its watch is down, the API server answers, or says why it will not.
            let watch = (!query.call.disable_cache).then(|| self.watch(&query.view)).flatten();
            if let Some(items) = watch.and_then(|watch| watch.list(query)) {
                return Ok(items);
            }
            let started = Instant::now();
            let items = self.calls.make("list", &query.call.kind, self.api.list(query)).await?;
            if query.call.disable_cache && self.watches.is_some() {
                self.slow_lists.note(started.elapsed(), &self.api.client);
            }
            Ok(items)
        })
    }

    fn prefers_gets(&self) -> bool {
        self.slow_lists.prefer_gets()
    }

    fn is_cluster(&self) -> bool {
        true
    }

    fn can_i(&self, spec: Value) -> Answer<'_, Value> {
        Box::pin(self.calls.make("create", "SubjectAccessReview", self.api.review_access(spec)))
    }

    fn can_i_cached(&self, spec: Value) -> Answer<'_, Value> {
        Box::pin(async move {
            let key = spec.to_string();
            if let Some(status) = self.recent_reviews.find(&key) {
                return Ok(status);
            }
            let status = self.can_i(spec).await?;
            self.recent_reviews.remember(key, &status);
            Ok(status)
        })
    }
}
