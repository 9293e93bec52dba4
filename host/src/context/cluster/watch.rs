use std::convert::Infallible;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use futures::StreamExt;
use slicegate_kit::names::is_dns_label;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};

use super::WatchState;
use super::api::ApiServer;
use super::feed::{Change, Feed};
use super::mirror::Mirror;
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
    cache: Shared,
    wanted: mpsc::Sender<Option<String>>,
    task: JoinHandle<()>,
}

struct Cache {
    /// It holds nothing while there is trouble.
    mirror: Mirror,
    has_synced: bool,
    trouble: Option<String>,
}

#[derive(Clone)]
struct Shared(Arc<RwLock<Cache>>);

impl Shared {
    fn read(&self) -> RwLockReadGuard<'_, Cache> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Cache> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch {
    pub fn start(api: Arc<ApiServer>, view: Arc<View>) -> Self {
        let (mirror, trouble) = (Mirror::new(view.clone()), Some("it is still starting".into()));
        let cache = Shared(Arc::new(RwLock::new(Cache { mirror, has_synced: false, trouble })));
        let (sender, wanted) = mpsc::channel(MAX_WANTED);
        let feed = Feed { api, view: view.clone() };
        let follower = Follower { feed, cache: cache.clone(), wanted };
        Self { view, cache, wanted: sender, task: tokio::spawn(follower.run()) }
    }

    pub fn view(&self) -> &Arc<View> {
        &self.view
    }

    /// `None` while the query's namespace loads, or the watch is down.
    pub fn list(&self, query: &ListQuery) -> Option<String> {
        let items = self.cache.read().mirror.list(query);
        let scope = &query.call.namespace;
        // A module takes the name from a user's object, and a bad one must not fail the watch.
        if items.is_none() && scope.as_deref().is_none_or(is_dns_label) {
            let _ = self.wanted.try_send(scope.clone());
        }
        items
    }

    pub fn state(&self) -> WatchState {
        let cache = self.cache.read();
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
    feed: Feed,
    cache: Shared,
    wanted: mpsc::Receiver<Option<String>>,
}

impl Follower {
    /// Starts anew after any error, since changes may have been missed.
    async fn run(mut self) {
        let mut delay = FIRST_RETRY;
        loop {
            let started = Instant::now();
            let Err(trouble) = self.follow().await;
            let view = &self.feed.view;
            tracing::warn!(kind = %view.kind, trouble, "a watch is down, so lists go to the API server");
            {
                let mut cache = self.cache.write();
                (cache.mirror, cache.trouble) = (Mirror::new(view.clone()), Some(trouble));
            }
            let ran_well = started.elapsed() > 4 * SLOWEST_RETRY;
            delay = if ran_well { FIRST_RETRY } else { SLOWEST_RETRY.min(2 * delay) };
            sleep(delay).await;
        }
    }

    /// Runs until the watch fails, and says why it did.
    async fn follow(&mut self) -> Result<Infallible, String> {
        // A role that cannot watch must show at start-up, and not at the first list.
        drop(self.feed.watch(&self.feed.latest_version().await?).await?);
        self.mark_in_sync();
        loop {
            let scope = self.wanted.recv().await.ok_or("the watch was dropped")?;
            let mut version = self.feed.latest_version().await?;
            self.load(scope).await?;
            while !self.cache.read().mirror.holds_nothing() {
                version = self.watch_from(version).await?;
            }
        }
    }

    /// Applies changes until the API server ends the watch, and gives the version to resume from.
    async fn watch_from(&mut self, mut version: String) -> Result<String, String> {
        let opened = Instant::now();
        let mut lines = self.feed.watch(&version).await?;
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
        let mut cache = self.cache.write();
        (cache.has_synced, cache.trouble) = (true, None);
        tracing::info!(kind = %self.feed.view.kind, "a watch is in sync");
    }

    /// Changes wait in the stream meanwhile. Those that are older than the list set an object back
    /// only until the later ones arrive.
    async fn load(&self, scope: Option<String>) -> Result<(), String> {
        if self.cache.read().mirror.holds(scope.as_deref()) {
            return Ok(());
        }
        let objects = self.feed.list(scope.as_deref()).await?;
        self.cache.write().mirror.hold(scope, objects);
        Ok(())
    }

    /// Gives the change's version.
    fn apply(&self, line: &str) -> Result<String, String> {
        let change = Change::read(line)?;
        let version = change.version().to_owned();
        let is_held = |namespace: &str| self.cache.read().mirror.holds(Some(namespace));
        match change {
            Change::Put(item) if is_held(&item.place.namespace) => {
                let object = self.feed.prune(&item)?;
                self.cache.write().mirror.put(item.place, &object);
            }
            Change::Delete(place) => self.cache.write().mirror.remove(&place),
            Change::Put(_) | Change::Bookmark(_) => {}
        }
        Ok(version)
    }
}
