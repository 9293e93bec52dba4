//! Finds the signatures of a manifest in its repository, in both of cosign's formats.

use futures::{StreamExt, stream};
use oci_client::Reference;
use oci_client::manifest::{OciDescriptor, OciImageManifest};

use super::Error;
use super::session::RegistrySession;
use crate::signatures::{Artifact, Signature, Verification};

const SIMPLE_LAYER: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const BUNDLE_LAYER: &str = "application/vnd.dev.sigstore.bundle";

/// For each format.
const MAX_SIGNATURES: usize = 100;
/// A keyless bundle has about 10 kB. What is far larger is an attestation, and is not fetched.
const MAX_BYTES: u64 = 64 << 10;
const AT_ONCE: usize = 8;

type Found = Result<Option<Signature>, Error>;

impl RegistrySession {
    /// The signatures of `digest`, if they are enough. A fault in reading some of them counts only
    /// if the others are not, since many registries know one format alone.
    pub async fn verified_signatures(
        &self,
        digest: &str,
        verification: &Verification,
    ) -> Result<Vec<Signature>, Error> {
        let (simple, bundles) = tokio::join!(self.simple_signatures(digest), self.bundles(digest));
        let (mut signatures, mut faults) = (Vec::new(), Vec::new());
        for format in [simple, bundles] {
            for found in format.unwrap_or_else(|fault| vec![Err(fault)]) {
                match found {
                    Ok(signature) => signatures.extend(signature),
                    Err(Error::Missing(_)) => {}
                    Err(fault) => faults.push(fault),
                }
            }
        }
        let Err(unmet) = verification.check(Artifact::manifest(digest), &signatures) else {
            return Ok(signatures);
        };
        match faults.into_iter().max_by_key(Error::is_outage) {
            Some(outage) if outage.is_outage() => Err(outage),
            fault => Err(Error::Unverified { unmet, unread: fault.map(Box::new) }),
        }
    }

    async fn simple_signatures(&self, digest: &str) -> Result<Vec<Found>, Error> {
        let (host, repository) = (self.reference.registry(), self.reference.repository());
        let tag = format!("{}.sig", digest.replace(':', "-"));
        let layers = self.layers(&Reference::with_tag(host.into(), repository.into(), tag)).await?;
        let read = async |layer: OciDescriptor| {
            let payload = self.text_of(&layer, SIMPLE_LAYER).await?;
            let annotations = layer.annotations.unwrap_or_default();
            Ok(payload.map(|payload| Signature::Simple { payload, annotations }))
        };
        read_all(layers.into_iter().map(read).collect()).await
    }

    async fn bundles(&self, digest: &str) -> Result<Vec<Found>, Error> {
        let by_digest = |digest: &str| self.reference.clone_with_digest(digest.into());
        // Without a filter: cosign and some registries give a bundle the type of its empty config.
        let index = self.client.pull_referrers(&by_digest(digest), None).await;
        let referrers = index.map_err(|error| self.explain(error))?.manifests;
        let read = async |referrer: Reference| {
            let Some(layer) = self.layers(&referrer).await?.pop() else { return Ok(None) };
            Ok(self.text_of(&layer, BUNDLE_LAYER).await?.map(Signature::Bundle))
        };
        read_all(referrers.iter().map(|entry| read(by_digest(&entry.digest))).collect()).await
    }

    async fn layers(&self, reference: &Reference) -> Result<Vec<OciDescriptor>, Error> {
        let manifest = serde_json::from_slice::<OciImageManifest>(&self.manifest(reference).await?);
        Ok(manifest.map(|manifest| manifest.layers).unwrap_or_default())
    }

    async fn text_of(&self, layer: &OciDescriptor, kind: &str) -> Result<Option<String>, Error> {
        if !layer.media_type.starts_with(kind) || layer.size > MAX_BYTES as i64 {
            return Ok(None);
        }
        Ok(String::from_utf8(self.blob(layer, MAX_BYTES, &|_, _| {}).await?).ok())
    }
}

async fn read_all(reads: Vec<impl Future<Output = Found>>) -> Result<Vec<Found>, Error> {
    if reads.len() > MAX_SIGNATURES {
        let count = reads.len();
        return Err(Error::Other(format!("there are {count}, and the limit is {MAX_SIGNATURES}")));
    }
    Ok(stream::iter(reads).buffered(AT_ONCE).collect().await)
}
