//! Evaluation rarely waits, so a backlog of it would keep the runtime from reading its sockets. New
//! requests would then queue unseen, and even a refusal would be slow.

use tokio::runtime::Handle;
use tokio::sync::Semaphore;

/// Fewer would refuse sooner, but would let a flood of refusals crowd out the work.
const BATCH_PER_THREAD: usize = 16;

/// Lets requests through in small batches, in order, and has the sockets read between two.
pub struct Batches(Semaphore);

impl Batches {
    pub fn new() -> Self {
        Self(Semaphore::new(BATCH_PER_THREAD * Handle::current().metrics().num_workers()))
    }

    pub async fn wait_for_turn(&self) {
        let _turn = self.0.acquire().await;
        tokio::task::yield_now().await;
    }
}
