use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A share must leave this many times its own size free, up to a third of the budget. So a flood
/// of large requests never crowds out smaller ones.
const HEADROOM: usize = 64;

/// Bytes of memory that requests share.
pub struct Budget {
    limit: usize,
    used: AtomicUsize,
}

/// One request's part of a [`Budget`], given back on drop.
pub struct Share {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0) })
    }

    /// An empty share.
    pub fn share(self: &Arc<Self>) -> Share {
        Share { budget: self.clone(), bytes: 0 }
    }
}

impl Share {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Tells whether there was room. The only share always finds it, so that any request can be
    /// served at some time.
    #[must_use]
    pub fn resize(&mut self, bytes: usize) -> bool {
        let Budget { limit, used } = &*self.budget;
        let ceiling = limit - bytes.saturating_mul(HEADROOM).min(limit / 3);
        let resized = used.fetch_update(Relaxed, Relaxed, |used| {
            let others = used - self.bytes;
            let fits = bytes <= self.bytes || others == 0 || others + bytes <= ceiling;
            fits.then_some(others + bytes)
        });
        if resized.is_ok() {
            self.bytes = bytes;
        }
        resized.is_ok()
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(budget: &Arc<Budget>, bytes: usize) -> Vec<Share> {
        let take = || {
            let mut share = budget.share();
            share.resize(bytes).then_some(share)
        };
        std::iter::from_fn(take).collect()
    }

    #[test]
    fn large_shares_leave_room_for_smaller_ones_and_all_comes_back() {
        let budget = Budget::new(60_000);
        let shares = [1000, 100, 10].map(|bytes| fill(&budget, bytes));
        assert_eq!(shares.each_ref().map(Vec::len), [40, 136, 576]);
        drop(shares);
        assert_eq!(fill(&budget, 1000).len(), 40);
    }

    #[test]
    fn only_a_share_that_is_alone_may_pass_the_limit() {
        let budget = Budget::new(600);
        let [mut first, mut second] = [budget.share(), budget.share()];
        assert!(first.resize(1000) && !second.resize(1));
        assert!(first.resize(1) && second.resize(1) && !first.resize(1000));
        assert_eq!(first.bytes(), 1);
    }
}
