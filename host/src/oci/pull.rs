use std::time::Duration;

use oci_client::RegistryOperation;
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};

use super::artifact::module_layer;
use super::cache::{PullCache, digest_of};
use super::session::RegistrySession;
use super::{Error, Registries, TransferProgress, Uri};

const MODULE_LIMIT: u64 = 256 << 20;

/// How long a silent registry may hold up a start that the cache could serve.
const PATIENCE: Duration = Duration::from_secs(10);

/// Indexes too, or a registry would report a container image as missing.
const MANIFEST_TYPES: &[&str] = &[
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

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
        let cache = PullCache::open();
        if let Some(pulled) = uri.0.digest().and_then(|digest| cached(&cache, uri, digest)) {
            return Ok(pulled);
        }
        let stale = match staleness {
            Staleness::Never => None,
            Staleness::WhileRegistryIsDown => {
                cache.last_digest(uri).and_then(|digest| cached(&cache, uri, &digest))
            }
        };
        let session = self.session(&uri.0).await?;
        let patience = stale.is_some().then_some(PATIENCE);
        let download = download(&session, &cache, uri, patience, progress).await;
        match (download, stale) {
            (Err(error), Some(stale)) if error.is_outage() => {
                let warning = format!("{uri}: {error}. Using the cached {}", stale.pinned);
                Ok(Pulled { warning: Some(warning), ..stale })
            }
            (result, _) => result,
        }
    }
}

fn cached(cache: &PullCache, uri: &Uri, digest: &str) -> Option<Pulled> {
    let module = cache.blob(&module_layer(&cache.blob(digest)?).ok()?.digest)?;
    Some(Pulled { module, pinned: uri.pinned(digest), warning: None })
}

async fn download(
    session: &RegistrySession,
    cache: &PullCache,
    uri: &Uri,
    patience: Option<Duration>,
    progress: TransferProgress<'_>,
) -> Result<Pulled, Error> {
    let manifest = async {
        session.log_in(RegistryOperation::Pull).await?;
        let reply = session.client.pull_manifest_raw(&uri.0, session.auth(), MANIFEST_TYPES);
        reply.await.map_err(|error| session.explain(error))
    };
    let silent = |_| Error::Unreachable {
        host: uri.0.registry().into(),
        cause: format!("no answer in {} s", PATIENCE.as_secs()),
    };
    let (manifest, _) = match patience {
        Some(patience) => tokio::time::timeout(patience, manifest).await.map_err(silent)??,
        None => manifest.await?,
    };
    let layer = module_layer(&manifest)?;
    let module = match cache.blob(&layer.digest) {
        Some(module) => module,
        None => session.blob(&layer, MODULE_LIMIT, progress).await?,
    };
    let warning = cache.store(uri, &manifest, &module).err().map(|error| {
        format!(
            "{uri} is not cached, so the next start needs the registry too: {error}. \
             Set SLICEGATE_CACHE_DIR to a writable folder"
        )
    });
    Ok(Pulled { module, pinned: uri.pinned(&digest_of(&manifest)), warning })
}
