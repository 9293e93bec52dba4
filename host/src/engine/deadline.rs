//! The time limit of one evaluation. A busy module gives way to others on each tick, and the time
//! until its next turn is not its own: a crowd must not push a valid request past the limit.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use wasmtime::{Store, UpdateDeadline};

use super::limits::TIME_LIMIT;

/// A module that computes until the limit sees up to 200 ticks. One that saw fewer than this was
/// kept off the CPU by the machine.
const FEW_TICKS: u64 = 10;

pub struct Deadline(Arc<Counts>);

#[derive(Default)]
struct Counts {
    ticks: AtomicU64,
    /// Microseconds that the module has waited for a thread.
    waited: AtomicU64,
}

impl Deadline {
    pub fn new<T>(store: &mut Store<T>) -> Self {
        let deadline = Self(Arc::default());
        let counts = deadline.0.clone();
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| {
            counts.ticks.fetch_add(1, Relaxed);
            let (counts, since) = (counts.clone(), Instant::now());
            let give_way = async move {
                tokio::task::yield_now().await;
                counts.waited.fetch_add(since.elapsed().as_micros() as u64, Relaxed);
            };
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(give_way)))
        });
        deadline
    }

    /// For a module that passed the limit while it computed.
    pub fn was_starved(&self) -> bool {
        self.0.ticks.load(Relaxed) < FEW_TICKS
    }

    /// `None` if the limit passes first.
    pub async fn enforce<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        let (started, mut call) = (Instant::now(), pin!(call));
        let deadline = || started + TIME_LIMIT + Duration::from_micros(self.0.waited.load(Relaxed));
        loop {
            match timeout_at(deadline(), call.as_mut()).await {
                Ok(result) => return Some(result),
                Err(_) if deadline() <= Instant::now() => return None,
                Err(_) => {}
            }
        }
    }
}
