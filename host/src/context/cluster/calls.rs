//! Bounds the calls that requests make to the API server, in number and in time.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use crate::overload::{self, Overload};
use crate::waiting;

/// Below the limit of an evaluation, so that the policy can say which read got no answer.
const DEADLINE: Duration = Duration::from_millis(1800);

pub struct Calls {
    limit: usize,
    waiting: AtomicUsize,
}

/// Counts a call among the waiting ones.
struct Waiting<'a>(&'a AtomicUsize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.0.fetch_sub(1, Relaxed) > 1 {
            overload::note_contention();
        }
    }
}

impl Calls {
    pub fn new(limit: usize) -> Self {
        Self { limit, waiting: AtomicUsize::new(0) }
    }

    pub async fn make<T, E: From<String>>(
        &self,
        verb: &str,
        kind: &str,
        call: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let (others, place) = (self.waiting.fetch_add(1, Relaxed), Waiting(&self.waiting));
        if others >= self.limit {
            overload::report(Overload::ApiServer);
            return Err(format!("cannot {verb} {kind}: {}", Overload::ApiServer).into());
        }
        if others > 0 {
            overload::note_contention();
        }
        let answer = waiting::timeout(DEADLINE, call).await;
        drop(place);
        answer.unwrap_or_else(|| {
            overload::note_timeout();
            let seconds = DEADLINE.as_secs_f32();
            Err(format!(
                "cannot {verb} {kind}: the API server gave no answer within the \
                 time limit of {seconds} s"
            )
            .into())
        })
    }
}
