//! Stands back while Kuscia's own group controller runs. A stock Kuscia cannot turn it off, and two
//! controllers would undo each other's phases.

use std::time::{Duration, Instant};

use anyhow::Result;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::Api;
use prometheus_client::metrics::counter::Counter;
use slicegate_runtime::client::describe;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use crate::metrics::GroupMetrics;

/// Kuscia's controllers all run under this one Lease.
const NAMESPACE: &str = "kube-system";
const NAME: &str = "kuscia-controller-manager";
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(10);

struct KusciaLease {
    api: Api<Lease>,
    /// As last read, and since when. Clocks may differ, so only a change shows a renewal.
    seen: Option<(LeaseSpec, Instant)>,
    was_refused: bool,
    errors: Counter,
}

/// Runs `work` whenever Kuscia's controller does not run, and drops it when that starts.
pub async fn unless_running(
    client: kube::Client,
    metrics: &GroupMetrics,
    work: impl AsyncFn() -> Result<()>,
) -> Result<()> {
    let api = Api::namespaced(client, NAMESPACE);
    let mut lease =
        KusciaLease { api, seen: None, was_refused: false, errors: metrics.watch_errors.clone() };
    loop {
        if lease.is_held().await {
            metrics.standing_back.set(1);
            warn!(
                "standing back: Kuscia's own group controller is running (it holds the Lease \
                 {NAMESPACE}/{NAME}), so this one changes no group and lifts no gate. Beside \
                 Kuscia, use only the task-group policy, in mode kuscia, and set \
                 taskGroups.enabled=false"
            );
            lease.wait_until_held_is(false).await;
            metrics.standing_back.set(0);
            info!("Kuscia's own group controller has stopped; taking over");
        }
        tokio::select! {
            result = work() => return result,
            () = lease.wait_until_held_is(true) => {}
        }
    }
}

impl KusciaLease {
    async fn wait_until_held_is(&mut self, wanted: bool) {
        loop {
            sleep(POLL_INTERVAL).await;
            if self.is_held().await == wanted {
                return;
            }
        }
    }

    /// Waits for as long as the API server gives no answer.
    async fn is_held(&mut self) -> bool {
        let spec = loop {
            match timeout(TIMEOUT, self.api.get_opt(NAME)).await {
                Ok(Ok(lease)) => break lease.and_then(|lease| lease.spec),
                Ok(Err(kube::Error::Api(status))) if status.code == 403 => {
                    if !std::mem::replace(&mut self.was_refused, true) {
                        warn!(
                            "cannot tell whether Kuscia's own group controller is running, and \
                             going on: let this account get the Lease {NAMESPACE}/{NAME}"
                        );
                    }
                    break None;
                }
                Ok(Err(error)) => {
                    warn!("cannot read the Lease {NAMESPACE}/{NAME}: {}", describe(error));
                }
                Err(_) => warn!("cannot read the Lease {NAMESPACE}/{NAME} in {TIMEOUT:?}"),
            }
            self.errors.inc();
            // Kuscia could not renew meanwhile either.
            if let Some((_, since)) = &mut self.seen {
                *since = Instant::now();
            }
            sleep(POLL_INTERVAL).await;
        };
        let spec =
            spec.filter(|spec| spec.holder_identity.as_ref().is_some_and(|it| !it.is_empty()));
        self.seen.take_if(|(seen, _)| Some(&*seen) != spec.as_ref());
        spec.is_some_and(|spec| {
            let seconds = spec.lease_duration_seconds.unwrap_or(0).unsigned_abs();
            let (_, since) = self.seen.get_or_insert((spec, Instant::now()));
            since.elapsed() < Duration::from_secs(seconds.into())
        })
    }
}
