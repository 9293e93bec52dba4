//! The time limit of one evaluation. It counts the module's CPU time and its waits for context, and
//! not the time in which other requests or other programs have the CPU: neither a crowd nor a busy
//! node must push a valid request past the limit.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::{Store, UpdateDeadline};

use super::limits::TIME_LIMIT;
use super::state::HostCalls;
use crate::waiting::WaitClock;

pub struct Deadline {
    /// Whether the module is pending only to let others run, and waits for nothing.
    gave_way: Arc<AtomicBool>,
}

impl Deadline {
    pub fn new<T>(store: &mut Store<T>) -> Self {
        let deadline = Self { gave_way: Arc::default() };
        let gave_way = deadline.gave_way.clone();
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| {
            gave_way.store(true, Relaxed);
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        deadline
    }

    /// `None` if the limit passes first.
    pub async fn enforce<T>(
        &self,
        host: &dyn HostCalls,
        call: impl Future<Output = T>,
    ) -> Option<T> {
        let (mut call, mut clock, mut spent) = (pin!(call), WaitClock::start(), Duration::ZERO);
        poll_fn(|context| {
            let before = thread_cpu_time();
            if let Poll::Ready(result) = call.as_mut().poll(context) {
                return Poll::Ready(Some(result));
            }
            if self.gave_way.swap(false, Relaxed) {
                spent += thread_cpu_time().saturating_sub(before);
            } else if !host.is_wait_excused() {
                spent += clock.advance(context);
            }
            if spent < TIME_LIMIT { Poll::Pending } else { Poll::Ready(None) }
        })
        .await
    }
}

fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
