//! Context from a live cluster: watches for cached lists, the API server for all else.

mod api;
mod cache;
mod list_watch;
mod recent;
mod watch;

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::Result;
use kube::Client;
use serde_json::Value;
use slicegate_controller_runtime::client;
use slicegate_kit::context::Get;
use tokio::sync::Semaphore;

use self::api::ApiServer;
use self::recent::RecentGets;
use self::watch::Watch;
pub use self::watch::WatchState;
use super::{Answer, ContextSource, ListQuery, View};

/// Below the limit of an evaluation, so that the policy can say which read got no answer.
const CALL_DEADLINE: Duration = Duration::from_millis(1800);

/// A client from this kubeconfig, or else from `KUBECONFIG`, `~/.kube/config` or the pod's account.
pub async fn connect(kubeconfig: Option<&Path>) -> Result<Client> {
    client::connect(kubeconfig, "the kubeconfig").await
}

pub struct ClusterContext {
    api: Arc<ApiServer>,
    /// `None` where every list goes to the API server.
    watches: Option<RwLock<Vec<Arc<Watch>>>>,
    recent: RecentGets,
    waiting: Semaphore,
}

impl ClusterContext {
    /// Reads all from the API server, which suits a single run.
    pub fn direct(client: Client) -> Self {
        Self {
            api: Arc::new(ApiServer::new(client)),
            watches: None,
            recent: RecentGets::default(),
            waiting: Semaphore::new(Semaphore::MAX_PERMITS),
        }
    }

    /// Answers cached lists from watches. At most `max_waiting` calls wait for the API server and
    /// the rest fail at once, so that a slow one cannot tie up every instance.
    pub fn watching(client: Client, max_waiting: usize) -> Self {
        Self {
            watches: Some(RwLock::default()),
            waiting: Semaphore::new(max_waiting),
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

    async fn ask<T>(
        &self,
        verb: &str,
        kind: &str,
        call: impl Future<Output = Result<T, String>>,
    ) -> Result<T, String> {
        let Ok(_place) = self.waiting.try_acquire() else {
            return Err(format!(
                "cannot {verb} {kind}: too many calls already wait for the API server"
            ));
        };
        tokio::time::timeout(CALL_DEADLINE, call).await.unwrap_or_else(|_| {
            let seconds = CALL_DEADLINE.as_secs_f32();
            Err(format!("cannot {verb} {kind}: the API server gave no answer within the time limit of {seconds} s"))
        })
    }
}

impl ContextSource for ClusterContext {
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>> {
        Box::pin(async move {
            if let Some(answer) = self.recent.find(query) {
                return answer;
            }
            let answer = self.ask("get", &query.kind, self.api.get(query)).await;
            self.recent.remember(query, &answer);
            answer
        })
    }

    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String> {
        Box::pin(async move {
            // While a namespace loads or its watch is down, the API server answers, or says why it will not.
            let watch = (!query.call.disable_cache).then(|| self.watch(&query.view)).flatten();
            match watch.and_then(|watch| watch.list(query)) {
                Some(items) => Ok(items),
                None => self.ask("list", &query.call.kind, self.api.list(query)).await,
            }
        })
    }

    fn can_i(&self, spec: Value) -> Answer<'_, Value> {
        Box::pin(self.ask("create", "SubjectAccessReview", self.api.review_access(spec)))
    }
}
