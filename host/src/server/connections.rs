//! Keeps a port's connections within a limit, by closing the one that has been quiet the longest.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::task::{AbortHandle, Id, JoinSet};

/// The least that a client gets to shake hands, send a request or read an answer.
const GRACE: Duration = Duration::from_millis(500);
/// Ends what no timeout of HTTP does, such as an answer that is never read.
const LONGEST_QUIET: Duration = Duration::from_secs(120);

/// What one connection is doing.
pub struct Activity {
    judged: AtomicUsize,
    since: Mutex<Instant>,
    is_crowded: Arc<AtomicBool>,
}

/// While this lives, its connection stays open.
pub struct Judging(Arc<Activity>);

impl Activity {
    pub fn touch(&self) {
        *self.since.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    pub fn judging(self: Arc<Self>) -> Judging {
        self.judged.fetch_add(1, Relaxed);
        Judging(self)
    }

    /// Whether a new connection waits because all the others are in use.
    pub fn is_crowded(&self) -> bool {
        self.is_crowded.load(Relaxed)
    }

    fn quiet_since(&self) -> Option<Instant> {
        let since = || *self.since.lock().unwrap_or_else(PoisonError::into_inner);
        (self.judged.load(Relaxed) == 0).then(since)
    }
}

impl Drop for Judging {
    fn drop(&mut self) {
        self.0.touch();
        self.0.judged.fetch_sub(1, Relaxed);
    }
}

#[derive(Default)]
pub struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<Id, (Arc<Activity>, AbortHandle)>,
    is_crowded: Arc<AtomicBool>,
}

impl Connections {
    pub fn spawn<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        serve: impl FnOnce(Arc<Activity>) -> F,
    ) {
        let (since, is_crowded) = (Instant::now().into(), self.is_crowded.clone());
        let activity = Arc::new(Activity { judged: 0.into(), since, is_crowded });
        let task = self.tasks.spawn(serve(activity.clone()));
        self.open.insert(task.id(), (activity, task));
    }

    /// Waits for one to end. `None` if there is none.
    pub async fn next_end(&mut self) -> Option<()> {
        let ended = self.tasks.join_next_with_id().await?;
        self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        Some(())
    }

    /// Returns once fewer than `limit` are open.
    pub async fn make_room(&mut self, limit: usize) {
        while self.open.len() >= limit {
            let quiet = self
                .open
                .values()
                .filter_map(|(activity, task)| Some((activity.quiet_since()?, task)));
            match quiet.min_by_key(|(since, _)| *since) {
                Some((since, task)) if since.elapsed() >= GRACE => task.abort(),
                _ => self.is_crowded.store(true, Relaxed),
            }
            let _ = tokio::time::timeout(GRACE / 10, self.next_end()).await;
        }
        self.is_crowded.store(false, Relaxed);
    }

    pub fn close_abandoned(&self) {
        for (activity, task) in self.open.values() {
            if activity.quiet_since().is_some_and(|since| since.elapsed() > LONGEST_QUIET) {
                task.abort();
            }
        }
    }
}
