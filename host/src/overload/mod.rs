//! Tells a request that failed by its own fault from one that failed because of the others.
//!
//! The server runs each review under [`guard`]. The engine and the context [`report`] overload to
//! it past the policy, whose answer is then dropped: a module could deny a valid pod for a read that
//! failed, or admit a bad one. Outside a guard, as on the command line, nothing is limited.

mod budget;

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

pub use budget::{Budget, Share};

/// What ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Overload {
    #[error("it judges as many requests as it may")]
    Requests,
    #[error("other requests hold its memory")]
    Memory,
    #[error("it gets too little CPU")]
    Cpu,
    #[error("too many calls already wait for the API server")]
    ApiServer,
}

impl Overload {
    /// As metrics name it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Memory => "memory",
            Self::Cpu => "cpu",
            Self::ApiServer => "api_server",
        }
    }
}

struct Guarded {
    memory: RefCell<Share>,
    found: Cell<Option<Overload>>,
    was_contended: Cell<bool>,
}

tokio::task_local! {
    static GUARDED: Guarded;
}

/// Runs `work` until it ends or overload is reported. Its [`Memory`] comes out of `memory`.
pub async fn guard<T>(memory: Share, work: impl Future<Output = T>) -> Result<T, Overload> {
    let guarded =
        Guarded { memory: memory.into(), found: None.into(), was_contended: false.into() };
    let mut work = pin!(work);
    let watch = poll_fn(|context| {
        let polled = work.as_mut().poll(context);
        match GUARDED.with(|guarded| guarded.found.get()) {
            Some(overload) => Poll::Ready(Err(overload)),
            None => polled.map(Ok),
        }
    });
    GUARDED.scope(guarded, watch).await
}

/// Runs work that the request can do without, so that no shortage which it meets is reported.
pub async fn excused<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| {
        let before = GUARDED.try_with(|guarded| (guarded.found.get(), guarded.was_contended.get()));
        let polled = work.as_mut().poll(context);
        if let Ok((found, was_contended)) = before {
            GUARDED.with(|guarded| {
                guarded.found.set(found);
                guarded.was_contended.set(was_contended);
            });
        }
        polled
    })
    .await
}

pub fn report(overload: Overload) {
    let _ = GUARDED.try_with(|guarded| guarded.found.set(Some(overload)));
}

/// A call of this request waited for the API server together with those of others.
pub fn note_contention() {
    let _ = GUARDED.try_with(|guarded| guarded.was_contended.set(true));
}

/// A time limit passed. After contention, that says nothing of the request or the API server.
pub fn note_timeout() {
    if GUARDED.try_with(|guarded| guarded.was_contended.get()) == Ok(true) {
        report(Overload::ApiServer);
    }
}

/// Bytes that are charged to the current request until this is dropped.
#[derive(Default)]
pub struct Memory(usize);

impl Memory {
    /// A failure is reported too.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Overload> {
        let fits = GUARDED.try_with(|guarded| {
            let mut share = guarded.memory.borrow_mut();
            let total = share.bytes().saturating_sub(self.0) + bytes;
            share.resize(total)
        });
        if fits == Ok(false) {
            report(Overload::Memory);
            return Err(Overload::Memory);
        }
        self.0 = bytes;
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _ = self.resize(0);
    }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn a_timeout_is_overload_only_after_contention() {
        let run = |work: fn()| block_on(guard(Budget::new(0).share(), async { work() }));
        assert_eq!(run(note_timeout), Ok(()));
        assert_eq!(run(note_contention), Ok(()));
        let both = || [note_contention, note_timeout].iter().for_each(|note| note());
        assert_eq!(run(both), Err(Overload::ApiServer));
    }

    #[test]
    fn excused_work_reports_nothing() {
        let work = async {
            excused(async { [note_contention, note_timeout].iter().for_each(|note| note()) }).await;
            note_timeout();
        };
        assert_eq!(block_on(guard(Budget::new(0).share(), work)), Ok(()));
    }

    #[test]
    fn memory_that_others_hold_ends_the_work_even_if_it_goes_on_waiting() {
        let budget = Budget::new(300);
        let mut other = budget.share();
        assert!(other.resize(100));
        let work = async {
            for _ in 0..3 {
                Memory::default().resize(100).expect("the one before was given back");
            }
            let _ = Memory::default().resize(101);
            std::future::pending::<()>().await;
        };
        assert_eq!(block_on(guard(budget.share(), work)), Err(Overload::Memory));
        assert_eq!(Memory::default().resize(usize::MAX), Ok(()));
    }
}
