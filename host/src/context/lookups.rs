//! The callbacks that contact a host which an object's author may choose: registries, and DNS.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::trust::VerifyCall;
use crate::oci::{Registries, RegistryAccess};
use crate::signatures::{Verification, read_trust_root};

const LIFETIME: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(20);
/// Pod authors choose what is looked up, so the number of answers is bounded.
const CAPACITY: usize = 128;

type Reply = Result<Arc<str>, String>;

/// Each but the last names an image.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    Digest(String),
    Manifest(String),
    ManifestAndConfig(String),
    Verify(VerifyCall),
    Addresses(String),
}

#[derive(Debug)]
struct Lookup {
    started: Instant,
    reply: watch::Receiver<Option<Reply>>,
}

impl Lookup {
    fn is_usable(&self) -> bool {
        self.started.elapsed() < LIFETIME && !matches!(*self.reply.borrow(), Some(Err(_)))
    }
}

/// Looks things up with the host's own credentials, and keeps each success for a minute.
#[derive(Debug, Default)]
pub struct Lookups {
    pub(super) access: RegistryAccess,
    recent: Mutex<HashMap<Query, Lookup>>,
}

impl Lookups {
    pub fn new(access: RegistryAccess) -> Self {
        Self { access, recent: Mutex::default() }
    }

    /// The JSON of Kubewarden's reply.
    ///
    /// Callers share one lookup, which goes on when they give up. So a registry that is slower
    /// than an evaluation's deadline costs one denial, and the retry finds the answer.
    pub async fn get(&self, query: Query) -> Reply {
        let mut reply = self.lookup(query)?;
        let reply = reply.wait_for(Option::is_some).await.ok().and_then(|reply| reply.clone());
        reply.unwrap_or_else(|| Err("the lookup was cancelled".into()))
    }

    fn lookup(&self, query: Query) -> Result<watch::Receiver<Option<Reply>>, String> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.retain(|_, lookup| lookup.is_usable());
        if let Some(lookup) = recent.get(&query) {
            return Ok(lookup.reply.clone());
        }
        if recent.len() >= CAPACITY {
            let done = recent.iter().filter(|(_, lookup)| lookup.reply.borrow().is_some());
            let oldest = done.min_by_key(|(_, lookup)| lookup.started).map(|(key, _)| key.clone());
            recent.remove(&oldest.ok_or(format!("{CAPACITY} lookups are under way"))?);
        }
        let (sender, reply) = watch::channel(None);
        recent.insert(query.clone(), Lookup { started: Instant::now(), reply: reply.clone() });
        let registries = self.access.registries.clone();
        tokio::spawn(async move {
            let reply = tokio::time::timeout(TIMEOUT, query.answer(&registries)).await;
            let reply = reply.with_context(|| format!("no answer in {} s", TIMEOUT.as_secs()));
            let reply = reply.flatten().map(|reply| reply.to_string().into());
            let explain = |error| format!("{}: {error:#}", query.subject());
            sender.send_replace(Some(reply.map_err(explain)));
        });
        Ok(reply)
    }
}

impl Query {
    async fn answer(&self, registries: &Registries) -> Result<Value> {
        Ok(match self {
            Self::Digest(name) => json!({"digest": registries.image(name).await?.digest().await?}),
            Self::Manifest(name) => registries.image(name).await?.manifest().await?,
            Self::ManifestAndConfig(name) => {
                registries.image(name).await?.manifest_and_config().await?
            }
            Self::Verify(call) => {
                let root = read_trust_root(registries.trust_root.as_deref())?;
                let verification = Verification { config: call.config()?, root };
                let image = registries.image(&call.image).await?;
                json!({"is_trusted": true, "digest": image.verified_digest(&verification).await?})
            }
            Self::Addresses(host) => {
                let found = tokio::net::lookup_host((host.as_str(), 0)).await?;
                json!({"ips": found.map(|address| address.ip()).collect::<BTreeSet<_>>()})
            }
        })
    }

    fn subject(&self) -> String {
        match self {
            Self::Digest(image)
            | Self::Manifest(image)
            | Self::ManifestAndConfig(image)
            | Self::Verify(VerifyCall { image, .. }) => format!("image {image:?}"),
            Self::Addresses(host) => format!("host {host:?}"),
        }
    }
}
