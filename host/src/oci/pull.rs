use std::time::Duration;

use oci_client::RegistryOperation;
use tokio::time::timeout;

use super::artifact::module_layer;
use super::cache::{PullCache, digest_of};
use super::session::RegistrySession;
use super::{Error, Registries, TransferProgress, Uri};
use crate::signatures::{Artifact, Unmet, Verification};

const MODULE_LIMIT: u64 = 256 << 20;

/// How long a silent registry may hold up a start that the cache could serve.
const PATIENCE: Duration = Duration::from_secs(10);

/// Whether a tag may be answered from the cache. A digest always may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staleness {
    Never,
    WhileRegistryIsDown,
}

#[derive(Debug)]
pub struct Pulled {
    pub module: Vec<u8>,
    /// The URI by digest.
    pub pinned: Uri,
    /// For the user: that the cache stood in for the registry, or that it could not be written.
    pub warning: Option<String>,
}

impl Registries {
    /// Fetches a policy.
    pub async fn pull(&self, uri: &Uri, staleness: Staleness) -> Result<Pulled, Error> {
        self.pull_with_progress(uri, staleness, &|_, _| {}).await
    }

    /// `progress` hears nothing if the cache has the module.
    pub async fn pull_with_progress(
        &self,
        uri: &Uri,
        staleness: Staleness,
        progress: TransferProgress<'_>,
    ) -> Result<Pulled, Error> {
        let verification =
            self.verification().map_err(|error| Error::Other(format!("{error:#}")))?;
        let pull = Pull { uri, cache: PullCache::open(), verification };
        let last = match (uri.0.digest(), staleness) {
            (Some(digest), _) => Some(digest.into()),
            (None, Staleness::WhileRegistryIsDown) => pull.cache.last_digest(uri),
            (None, Staleness::Never) => None,
        };
        let cached = match last.and_then(|digest| pull.cached(&digest)) {
            Some(Ok(pulled)) if uri.is_pinned() => return Ok(pulled),
            cached => cached,
        };
        let session = self.session(&uri.0).await?;
        let patience = matches!(cached, Some(Ok(_))).then_some(PATIENCE);
        match (pull.download(&session, patience, progress).await, cached) {
            (Err(error), Some(Ok(stale))) if error.is_outage() => {
                let warning = format!("{uri}: {error}. Using the cached {}", stale.pinned);
                Ok(Pulled { warning: Some(warning), ..stale })
            }
            (Err(error), Some(Err(unmet))) if error.is_outage() => {
                Err(Error::Unverified { unmet, unread: Some(Box::new(error)) })
            }
            (result, _) => result,
        }
    }
}

struct Pull<'a> {
    uri: &'a Uri,
    cache: PullCache,
    verification: Option<Verification>,
}

impl Pull<'_> {
    fn cached(&self, digest: &str) -> Option<Result<Pulled, Unmet>> {
        let module = self.cache.blob(&module_layer(&self.cache.blob(digest)?).ok()?.digest)?;
        let pinned = self.uri.pinned(digest);
        let verified = self.verification.as_ref().map_or(Ok(()), |verification| {
            verification.check(Artifact::manifest(digest), &self.cache.signatures(&pinned))
        });
        Some(verified.map(|()| Pulled { module, pinned, warning: None }))
    }

    /// A module that is not signed as required is not downloaded, and the cache stays as it was.
    async fn download(
        &self,
        session: &RegistrySession,
        patience: Option<Duration>,
        progress: TransferProgress<'_>,
    ) -> Result<Pulled, Error> {
        let Self { uri, cache, verification } = self;
        let signed_manifest = async {
            session.log_in(RegistryOperation::Pull).await?;
            let manifest = session.manifest(&uri.0).await?;
            let (layer, digest) = (module_layer(&manifest)?, digest_of(&manifest));
            let signatures = match verification {
                Some(wanted) => Some(session.verified_signatures(&digest, wanted).await?),
                None => None,
            };
            Ok::<_, Error>((manifest, layer, uri.pinned(&digest), signatures))
        };
        let silent = |_| Error::Unreachable {
            host: uri.0.registry().into(),
            cause: format!("no answer in {} s", PATIENCE.as_secs()),
        };
        let (manifest, layer, pinned, signatures) = match patience {
            Some(patience) => timeout(patience, signed_manifest).await.map_err(silent)??,
            None => signed_manifest.await?,
        };
        let module = match cache.blob(&layer.digest) {
            Some(module) => module,
            None => session.blob(&layer, MODULE_LIMIT, progress).await?,
        };
        let stored = signatures.map_or(Ok(()), |all| cache.store_signatures(&pinned, &all));
        let stored = stored.and_then(|()| cache.store(uri, &manifest, &module));
        let warning = stored.err().map(|error| {
            format!(
                "{uri} is not cached, so the next start needs the registry too: {error}. \
                 Set SLICEGATE_CACHE_DIR to a writable folder"
            )
        });
        Ok(Pulled { module, pinned, warning })
    }
}
