use std::collections::BTreeMap;

use http::HeaderValue;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use oci_client::{Reference, RegistryOperation};

use super::cache::digest_of;
use super::{Error, Registries, Uri, artifact};

impl Registries {
    /// Uploads a module with the annotations of its metadata, and returns its URI by digest.
    pub async fn push(
        &self,
        module: &[u8],
        annotations: &BTreeMap<String, String>,
        uri: &Uri,
    ) -> Result<Uri, Error> {
        let manifest = artifact::manifest(module, annotations);
        let digest = digest_of(&manifest);
        if let Some(asked) = uri.0.digest().filter(|asked| *asked != digest) {
            return Err(Error::Other(format!(
                "this module's digest is {digest}, not {asked}. Push to a tag, or to that digest"
            )));
        }
        let session = self.session(&uri.0).await?;
        session.log_in(RegistryOperation::Push).await?;
        let explain = |error| match session.explain(error) {
            Error::Missing(_) => Error::Other(format!(
                "the registry has no repository {}. Create it there first",
                uri.0.repository()
            )),
            other => other,
        };
        for blob in [module, artifact::CONFIG] {
            let digest = digest_of(blob);
            session.client.push_blob(&uri.0, blob.to_vec(), &digest).await.map_err(explain)?;
        }
        // With a digest in the reference, the client would leave the tag unset.
        let name = uri.0.tag().unwrap_or(&digest).to_owned();
        let target = Reference::with_tag(uri.0.registry().into(), uri.0.repository().into(), name);
        let media_type = HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE);
        session.client.push_manifest_raw(&target, manifest, media_type).await.map_err(explain)?;
        Ok(uri.pinned(&digest))
    }
}
