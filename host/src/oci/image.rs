//! Kubewarden's host call `oci/v1/oci_manifest_config`: what a container image would run.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use oci_client::{Reference, RegistryOperation};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{Error, Registries};

const LIFETIME: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(20);
/// Pod authors choose the images, so both their number and their size are bounded.
const CAPACITY: usize = 128;
const CONFIG_LIMIT: u64 = 1 << 20;

type Reply = Result<Arc<str>, String>;

/// [`Registries`], for a command that also runs policies.
#[derive(Clone, Debug, Default)]
pub struct RegistryAccess {
    pub registries: Registries,
    /// Let policies ask any registry for the config of a container image.
    pub image_lookups: bool,
}

impl RegistryAccess {
    /// A lookup is a policy's only way to the network, so it is off unless asked for.
    pub fn image_configs(&self) -> Option<Arc<ImageConfigs>> {
        self.image_lookups.then(|| Arc::new(ImageConfigs::new(self.registries.clone())))
    }
}

#[derive(Debug)]
struct ImageLookup {
    started: Instant,
    reply: watch::Receiver<Option<Reply>>,
}

impl ImageLookup {
    fn is_usable(&self) -> bool {
        self.started.elapsed() < LIFETIME && !matches!(*self.reply.borrow(), Some(Err(_)))
    }
}

/// Looks images up with the host's own credentials, and keeps each success for a minute.
#[derive(Debug)]
pub struct ImageConfigs {
    registries: Registries,
    lookups: Mutex<HashMap<String, ImageLookup>>,
}

impl ImageConfigs {
    pub fn new(registries: Registries) -> Self {
        Self { registries, lookups: Mutex::default() }
    }

    /// The JSON `{manifest, digest, config}`.
    ///
    /// Callers share one lookup, which goes on when they give up. So a registry that is slower
    /// than an evaluation's deadline costs one denial, and the retry finds the answer.
    pub async fn get(&self, image: &str) -> Reply {
        let mut reply = self.lookup(image)?;
        let reply = reply.wait_for(Option::is_some).await.ok().and_then(|reply| reply.clone());
        reply.unwrap_or_else(|| Err(format!("the lookup of image {image:?} was cancelled")))
    }

    fn lookup(&self, image: &str) -> Result<watch::Receiver<Option<Reply>>, String> {
        let mut lookups = self.lookups.lock().unwrap_or_else(PoisonError::into_inner);
        lookups.retain(|_, lookup| lookup.is_usable());
        if let Some(lookup) = lookups.get(image) {
            return Ok(lookup.reply.clone());
        }
        if lookups.len() >= CAPACITY {
            let done = lookups.iter().filter(|(_, lookup)| lookup.reply.borrow().is_some());
            let oldest = done.min_by_key(|(_, lookup)| lookup.started).map(|(key, _)| key.clone());
            lookups.remove(&oldest.ok_or(format!("{CAPACITY} image lookups are under way"))?);
        }
        let (sender, reply) = watch::channel(None);
        lookups.insert(image.into(), ImageLookup { started: Instant::now(), reply: reply.clone() });
        let (registries, image) = (self.registries.clone(), image.to_owned());
        tokio::spawn(async move {
            let late = |_| Err(Error::Other(format!("no answer in {} s", TIMEOUT.as_secs())));
            let reply = tokio::time::timeout(TIMEOUT, fetch(&registries, &image)).await;
            let reply = reply.unwrap_or_else(late);
            sender.send_replace(Some(reply.map_err(|error| format!("image {image:?}: {error}"))));
        });
        Ok(reply)
    }
}

async fn fetch(registries: &Registries, image: &str) -> Result<Arc<str>, Error> {
    let reference: Reference = image.parse().map_err(|error| Error::Other(format!("{error}")))?;
    let session = registries.session(&reference).await?;
    session.log_in(RegistryOperation::Pull).await?;
    let manifest = session.client.pull_image_manifest(&reference, session.auth()).await;
    let (manifest, digest) = manifest.map_err(|error| session.explain(error))?;
    let config = session.blob(&manifest.config, CONFIG_LIMIT, &|_, _| {}).await?;
    let config: Value = serde_json::from_slice(&config)
        .map_err(|error| Error::Other(format!("its config is not JSON: {error}")))?;
    Ok(json!({"manifest": manifest, "digest": digest, "config": config}).to_string().into())
}
