//! Times a wait by a clock that stands still while this process is kept off the CPU. A busy node is
//! then not taken for a slow API server.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};

/// A step counts as this long, however late it comes.
const STEP: Duration = Duration::from_millis(10);

pub struct WaitClock(Interval);

impl WaitClock {
    pub fn start() -> Self {
        let mut steps = interval_at(Instant::now() + STEP, STEP);
        steps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self(steps)
    }

    /// The time since the last call. The task is woken when there is more.
    pub fn advance(&mut self, context: &mut Context) -> Duration {
        let mut passed = Duration::ZERO;
        while self.0.poll_tick(context).is_ready() {
            passed += STEP;
        }
        passed
    }
}

/// Time that several waits share.
pub struct Allowance {
    clock: WaitClock,
    left: Duration,
}

impl Allowance {
    pub fn new(limit: Duration) -> Self {
        Self { clock: WaitClock::start(), left: limit }
    }

    /// `None` if the time runs out first.
    pub async fn spend<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        if self.left.is_zero() {
            return None;
        }
        let mut work = pin!(work);
        poll_fn(|context| {
            if let Poll::Ready(result) = work.as_mut().poll(context) {
                return Poll::Ready(Some(result));
            }
            self.left = self.left.saturating_sub(self.clock.advance(context));
            if self.left.is_zero() { Poll::Ready(None) } else { Poll::Pending }
        })
        .await
    }
}

/// `None` if `limit` passes first.
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    Allowance::new(limit).spend(work).await
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn a_wait_ends_at_the_limit_but_a_stall_does_not_count() {
        assert_eq!(timeout(5 * STEP, pending::<()>()).await, None);
        let stalled = async {
            std::thread::sleep(10 * STEP);
            yield_now().await;
            yield_now().await;
        };
        assert_eq!(timeout(5 * STEP, stalled).await, Some(()));
    }
}
