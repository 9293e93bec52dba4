//! kube's `watcher` is not used: it lists the whole cluster before it watches, or else needs a
//! watch for each namespace. We promise one watch, and a start that does not grow with the cluster.

use std::convert::Infallible;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use futures::StreamExt;
use slicegate_kit::names::is_dns_label;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};

use super::api::ApiServer;
use super::cache::NamespaceCache;
use super::list_watch::{Change, ListWatch};
use crate::context::{ListQuery, View};

const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(15);
/// A scope that finds no room here is asked for again by its next list.
const MAX_WANTED: usize = 64;

/// Follows one view in the whole cluster, until it is dropped. It loads a namespace when that is
/// first listed, so neither start-up nor memory grows with the rest of the cluster. While it holds
/// none it rests, and the API server has no events to send.
pub struct Watch {
    view: Arc<View>,
    state: WatchShared,
    wanted: mpsc::Sender<Option<String>>,
    task: JoinHandle<()>,
}

#[derive(Clone, Debug)]
pub struct WatchState {
    pub kind: String,
    /// It has been up at least once.
    pub has_synced: bool,
    pub trouble: Option<String>,
}

struct WatchContents {
    /// It holds nothing while there is trouble.
    cache: NamespaceCache,
    has_synced: bool,
    trouble: Option<String>,
}

#[derive(Clone)]
struct WatchShared(Arc<RwLock<WatchContents>>);

impl WatchShared {
    fn read(&self) -> RwLockReadGuard<'_, WatchContents> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, WatchContents> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch {
    pub fn start(api: Arc<ApiServer>, view: Arc<View>) -> Self {
        let (cache, trouble) =
            (NamespaceCache::new(view.clone()), Some("it is still starting".into()));
        let state =
            WatchShared(Arc::new(RwLock::new(WatchContents { cache, has_synced: false, trouble })));
        let (sender, wanted) = mpsc::channel(MAX_WANTED);
        let source = ListWatch { api, view: view.clone() };
        let reflector = Reflector { source, state: state.clone(), wanted };
        Self { view, state, wanted: sender, task: tokio::spawn(reflector.run()) }
    }

    pub fn view(&self) -> &Arc<View> {
        &self.view
    }

    /// `None` while the query's namespace loads, or the watch is down.
    pub fn list(&self, query: &ListQuery) -> Option<String> {
        let items = self.state.read().cache.list(query);
        let scope = &query.call.namespace;
        // A module takes the name from a user's object, and a bad one must not fail the watch.
        if items.is_none() && scope.as_deref().is_none_or(is_dns_label) {
            let _ = self.wanted.try_send(scope.clone());
        }
        items
    }

    pub fn state(&self) -> WatchState {
        let state = self.state.read();
        let kind = self.view.kind.to_string();
        WatchState { kind, has_synced: state.has_synced, trouble: state.trouble.clone() }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Reflector {
    source: ListWatch,
    state: WatchShared,
    wanted: mpsc::Receiver<Option<String>>,
}

impl Reflector {
    /// Starts anew after any error, since changes may have been missed.
    async fn run(mut self) {
        let mut delay = FIRST_RETRY;
        loop {
            let started = Instant::now();
            let Err(trouble) = self.follow().await;
            let view = &self.source.view;
            tracing::warn!(kind = %view.kind, trouble, "a watch is down, so lists go to the API server");
            {
                let mut state = self.state.write();
                (state.cache, state.trouble) = (NamespaceCache::new(view.clone()), Some(trouble));
            }
            let ran_well = started.elapsed() > 4 * SLOWEST_RETRY;
            delay = if ran_well { FIRST_RETRY } else { SLOWEST_RETRY.min(2 * delay) };
            sleep(delay).await;
        }
    }

    /// Runs until the watch fails, and says why it did.
    async fn follow(&mut self) -> Result<Infallible, String> {
        // A role that cannot watch must show at start-up, and not at the first list.
        drop(self.source.watch(&self.source.latest_version().await?).await?);
        self.mark_in_sync();
        loop {
            let scope = self.wanted.recv().await.ok_or("the watch was dropped")?;
            let mut version = self.source.latest_version().await?;
            self.load(scope).await?;
            while !self.state.read().cache.holds_nothing() {
                version = self.watch_from(version).await?;
            }
        }
    }

    /// Applies changes until the API server ends the watch, and gives the version to resume from.
    async fn watch_from(&mut self, mut version: String) -> Result<String, String> {
        let opened = Instant::now();
        let mut lines = self.source.watch(&version).await?;
        loop {
            tokio::select! {
                line = lines.next() => match line {
                    Some(line) => version = self.apply(&line?)?,
                    None => break,
                },
                Some(scope) = self.wanted.recv() => self.load(scope).await?,
            }
        }
        // A proxy that ends each watch at once must not make this spin.
        sleep_until(opened + FIRST_RETRY).await;
        Ok(version)
    }

    fn mark_in_sync(&self) {
        let mut state = self.state.write();
        (state.has_synced, state.trouble) = (true, None);
        tracing::info!(kind = %self.source.view.kind, "a watch is in sync");
    }

    /// Changes wait in the stream meanwhile. Those that are older than the list set an object back
    /// only until the later ones arrive.
    async fn load(&self, scope: Option<String>) -> Result<(), String> {
        if self.state.read().cache.holds(scope.as_deref()) {
            return Ok(());
        }
        let objects = self.source.list(scope.as_deref()).await?;
        self.state.write().cache.hold(scope, objects);
        Ok(())
    }

    /// Gives the change's version.
    fn apply(&self, line: &str) -> Result<String, String> {
        let change = Change::read(line)?;
        let version = change.version().to_owned();
        let is_held = |namespace: &str| self.state.read().cache.holds(Some(namespace));
        match change {
            Change::Put(item) if is_held(&item.place.namespace) => {
                let object = self.source.prune(&item)?;
                self.state.write().cache.put(item.place, &object);
            }
            Change::Delete(place) => self.state.write().cache.remove(&place),
            Change::Put(_) | Change::Bookmark(_) => {}
        }
        Ok(version)
    }
}
