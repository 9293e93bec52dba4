//! What a policy may ask a registry about a container image, as the JSON of Kubewarden's replies.

use oci_client::{Reference, RegistryOperation};
use serde_json::{Value, json};

use super::session::RegistrySession;
use super::{Error, Registries, digest_of};
use crate::signatures::Verification;

/// Pod authors choose the images, so the size of an answer is bounded.
const JSON_LIMIT: u64 = 1 << 20;

/// A session with the repository of one image. A short name means Docker Hub.
pub struct Image(RegistrySession);

impl Registries {
    pub async fn image(&self, name: &str) -> Result<Image, Error> {
        let reference: Reference =
            name.parse().map_err(|error| Error::Other(format!("{error}")))?;
        let session = self.session(&reference).await?;
        session.log_in(RegistryOperation::Pull).await?;
        Ok(Image(session))
    }
}

impl Image {
    /// Of the manifest, or of the index if there is one.
    pub async fn digest(&self) -> Result<String, Error> {
        Ok(digest_of(&self.0.manifest(&self.0.reference).await?))
    }

    /// The manifest or the index.
    pub async fn manifest(&self) -> Result<Value, Error> {
        parse("manifest", &self.0.manifest(&self.0.reference).await?)
    }

    /// `{manifest, digest, config}`, of one platform's image.
    pub async fn manifest_and_config(&self) -> Result<Value, Error> {
        let Self(session) = self;
        let manifest = session.client.pull_image_manifest(&session.reference, session.auth()).await;
        let (manifest, digest) = manifest.map_err(|error| session.explain(error))?;
        let config = session.blob(&manifest.config, JSON_LIMIT, &|_, _| {}).await?;
        Ok(json!({"manifest": manifest, "digest": digest, "config": parse("config", &config)?}))
    }

    /// The digest that is signed as `verification` asks.
    pub async fn verified_digest(&self, verification: &Verification) -> Result<String, Error> {
        let digest = self.digest().await?;
        self.0.verified_signatures(&digest, verification).await.map(|_| digest)
    }
}

fn parse(what: &str, json: &[u8]) -> Result<Value, Error> {
    if json.len() as u64 > JSON_LIMIT {
        return Err(Error::Other(format!("its {what} has over {} MiB", JSON_LIMIT >> 20)));
    }
    serde_json::from_slice(json)
        .map_err(|error| Error::Other(format!("its {what} is not JSON: {error}")))
}
