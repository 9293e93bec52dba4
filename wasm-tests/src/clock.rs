use std::sync::LazyLock;

use slicegate_harness::{PATIENCE, runtime};
use tokio::runtime::{Builder, Runtime};

/// Runs a call into a module with the clock stopped, so that no stall of the machine passes the
/// time limit. The call's own timers never fire, and it can do no async I/O.
#[track_caller]
pub fn untimed<T>(call: impl Future<Output = T>) -> T {
    // A runtime of this kind has no thread to advance its timers.
    static STOPPED: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_time().build().expect("a runtime"));
    let bounded = {
        let _running = runtime().enter();
        tokio::time::timeout(PATIENCE, call)
    };
    let _stopped = STOPPED.enter();
    futures::executor::block_on(bounded).expect("the module ends")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::time::{sleep, timeout};

    use super::*;

    #[test]
    fn a_limit_does_not_pass() {
        let slow = runtime().spawn(async { sleep(Duration::from_millis(100)).await });
        assert!(untimed(async { timeout(Duration::from_millis(1), slow).await }).is_ok());
    }
}
