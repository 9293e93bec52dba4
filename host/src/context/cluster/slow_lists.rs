//! Among other writes, the API server answers only one uncached list every 100 ms. Policies are told
//! when that is so, and may then confirm by gets, which never wait.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use kube::Client;

use super::replicas::Replicas;

const SLOW: Duration = Duration::from_millis(50);
/// After this long, one more slow list shows whether they still are.
const REMEMBERED: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct SlowLists {
    last: Mutex<Option<Instant>>,
    /// Followed from the first slow list on, as most servers never need to know.
    replicas: OnceLock<Replicas>,
}

impl SlowLists {
    pub fn note(&self, took: Duration, client: &Client) {
        if took >= SLOW {
            *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
            self.replicas.get_or_init(|| Replicas::follow(client.clone()));
        }
    }

    /// Gets find only the pods that were named after their slots, and another release or another
    /// config may name none.
    pub fn prefer_gets(&self) -> bool {
        let last = *self.last.lock().unwrap_or_else(PoisonError::into_inner);
        last.is_some_and(|at| at.elapsed() < REMEMBERED)
            && self.replicas.get().is_some_and(Replicas::are_alike)
    }
}
