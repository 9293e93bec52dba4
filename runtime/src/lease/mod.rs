//! Leader election on a Lease, with the verbs get, create and update.
//!
//! Every write carries the resource version that was read, so two replicas cannot both win.
//! Expiry is measured on the local clock from when a change was seen, so clocks may disagree.
//! A leader that cannot reach the API server gives up by itself, before the others may take over.

#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tracing::{info, warn};

use crate::client::describe;
use crate::flags::ElectionFlags;

const SILENCE: &str = "the API server did not answer in time";

pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    flags: ElectionFlags,
    /// The Lease as last read, and when it was first seen so.
    seen: Option<(LeaseSpec, Instant)>,
    /// When the last successful claim was begun.
    renewed: Option<Instant>,
    /// Why the last attempt failed, if it did.
    trouble: Option<String>,
}

/// A replica's part, for a program that works on while it does not lead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It does not hold the Lease, and knows of nobody who does.
    #[default]
    Unsettled,
    Leader,
    Follower,
}

enum Claim {
    Won,
    HeldBy(String),
}

impl Election {
    /// With the default periods. Without a namespace, the Lease is in the pod's or the kubeconfig's.
    pub fn in_namespace(client: Client, name: &str, namespace: Option<String>) -> Self {
        Self::new(client, name, ElectionFlags::in_namespace(namespace))
    }

    pub(crate) fn new(client: Client, name: &str, flags: ElectionFlags) -> Self {
        let api = match &flags.lease_namespace {
            Some(namespace) => Api::namespaced(client, namespace),
            None => Api::default_namespaced(client),
        };
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| name.into());
        let identity = format!("{host}_{:016x}", RandomState::new().hash_one(std::process::id()));
        Self { api, name: name.into(), identity, flags, seen: None, renewed: None, trouble: None }
    }

    /// Takes the Lease whenever it can, without end, and tells of each change.
    pub async fn contend(&mut self, tell: impl Fn(Role)) -> Infallible {
        loop {
            self.wait_for_turn(&tell).await;
            tell(Role::Leader);
            let reason = self.hold().await;
            tell(Role::Unsettled);
            warn!(reason, "is no longer the leader");
        }
    }

    /// Returns when this process holds the Lease.
    pub(crate) async fn acquire(&mut self) {
        self.wait_for_turn(drop).await;
    }

    async fn wait_for_turn(&mut self, tell: impl Fn(Role)) {
        let mut last_holder = None;
        loop {
            let claim = self.attempt().await;
            if let Some(Claim::HeldBy(_)) = claim {
                tell(Role::Follower);
            }
            match claim {
                Some(Claim::Won) => {
                    return info!(lease = self.name, identity = self.identity, "became the leader");
                }
                Some(Claim::HeldBy(holder)) if last_holder.as_ref() != Some(&holder) => {
                    info!(lease = self.name, holder, "waiting for the Lease");
                    last_holder = Some(holder);
                }
                Some(Claim::HeldBy(_)) | None => {}
            }
            sleep(self.flags.retry_period).await;
        }
    }

    /// Renews the Lease, and returns the reason when it is lost.
    pub(crate) async fn hold(&mut self) -> String {
        let ElectionFlags { renew_deadline, retry_period, .. } = self.flags;
        while let Some(renewed) = self.renewed {
            let renewal = async {
                sleep(retry_period).await;
                self.attempt().await
            };
            let claim = tokio::select! {
                biased;
                () = sleep_until(renewed + renew_deadline) => break,
                claim = renewal => claim,
            };
            if let Some(Claim::HeldBy(holder)) = claim {
                self.renewed = None;
                return format!("Lease {} is now held by {holder:?}", self.name);
            }
        }
        self.renewed = None;
        let cause = self.trouble.as_deref().unwrap_or(SILENCE);
        format!("could not renew Lease {} within {renew_deadline:?}: {cause}", self.name)
    }

    /// Lets another replica take over without waiting. The work must have stopped.
    pub async fn release(&mut self) {
        if self.renewed.take().is_none() {
            return;
        }
        let release = async {
            loop {
                match self.vacate().await {
                    // A renewal that was cut short may land between the read and the write.
                    Err(error) if is_conflict(&error) => {}
                    result => return result,
                }
            }
        };
        let error = match timeout(self.flags.renew_deadline, release).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => describe(error),
            Err(_) => SILENCE.into(),
        };
        warn!(lease = self.name, error, "could not release the Lease; it will expire");
    }

    async fn vacate(&self) -> kube::Result<()> {
        let mut lease = self.api.get(&self.name).await?;
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.take().as_ref() == Some(&self.identity) {
            self.api.replace(&self.name, &PostParams::default(), &lease).await?;
        }
        Ok(())
    }

    /// A claim gets half of the deadline, so that one lost request leaves time for another.
    async fn attempt(&mut self) -> Option<Claim> {
        let error = match timeout(self.flags.renew_deadline / 2, self.claim()).await {
            Ok(Ok(claim)) => {
                self.trouble = None;
                return Some(claim);
            }
            // Another replica wrote first.
            Ok(Err(error)) if is_conflict(&error) && self.renewed.is_none() => return None,
            Ok(Err(error)) => describe(error),
            Err(_) => SILENCE.into(),
        };
        let verb = if self.renewed.is_some() { "renew" } else { "take" };
        if self.trouble.as_ref() != Some(&error) {
            warn!(lease = self.name, error, "cannot {verb} the Lease");
        }
        self.trouble = Some(error);
        None
    }

    async fn claim(&mut self) -> kube::Result<Claim> {
        let begun = Instant::now();
        let found = self.api.get_opt(&self.name).await?;
        let exists = found.is_some();
        let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
        let mut lease = found.unwrap_or(Lease { metadata, spec: None });
        // Deleting the Lease does not stop its holder, so the last sighting still counts.
        let spec = lease.spec.take().or_else(|| Some(self.seen.as_ref()?.0.clone()));
        let spec = spec.unwrap_or_default();
        if let Some(holder) = self.live_rival(&spec) {
            return Ok(Claim::HeldBy(holder));
        }
        lease.spec = Some(self.claimed(spec));
        match exists {
            true => self.api.replace(&self.name, &PostParams::default(), &lease).await?,
            false => self.api.create(&PostParams::default(), &lease).await?,
        };
        self.renewed = Some(begun);
        Ok(Claim::Won)
    }

    fn live_rival(&mut self, spec: &LeaseSpec) -> Option<String> {
        self.seen.take_if(|(seen, _)| seen != spec);
        let (_, since) = self.seen.get_or_insert_with(|| (spec.clone(), Instant::now()));
        let stated = spec.lease_duration_seconds.and_then(|seconds| u64::try_from(seconds).ok());
        let is_live =
            since.elapsed() < stated.map_or(self.flags.lease_duration, Duration::from_secs);
        let holder = spec.holder_identity.clone();
        holder.filter(|holder| is_live && !holder.is_empty() && *holder != self.identity)
    }

    fn claimed(&self, mut spec: LeaseSpec) -> LeaseSpec {
        let now = MicroTime(Timestamp::now());
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions =
                Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = Some(now);
        spec.lease_duration_seconds = Some(self.flags.lease_duration.as_secs_f64().ceil() as i32);
        spec
    }
}

fn is_conflict(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 409)
}
