//! Who made a signature, and when, by the word of a certificate authority and a transparency log.

use std::sync::{Arc, LazyLock};

use serde_json::Value;
use sigstore_verify::trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::types::Sha256Hash;
use sigstore_verify::{
    Policy, PublicKeyVerificationPolicy, VerificationPolicy, VerificationResult, Verifier,
};

use super::{Artifact, Envelope, Mismatch, PublicKey, provider};

/// The authorities and logs of one Sigstore.
#[derive(Clone)]
pub struct TrustRoot(Arc<Verifier>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    /// `OWNER/REPOSITORY`, for a GitHub workflow. With a shared workflow, it is the caller's.
    pub repository: Option<String>,
}

impl TrustRoot {
    /// The public Sigstore, as it was when this program's dependencies were locked.
    pub fn public() -> Self {
        static PUBLIC: LazyLock<TrustRoot> = LazyLock::new(|| {
            TrustRoot::from_json(SIGSTORE_PRODUCTION_TRUSTED_ROOT).expect("the crate's own root")
        });
        PUBLIC.clone()
    }

    /// Reads a `trusted_root.json`, or Kubewarden's ClientTrustConfig, which wraps one.
    pub fn from_json(json: &str) -> anyhow::Result<Self> {
        provider::install();
        let file: Value = json.parse()?;
        let root = TrustedRoot::from_json(&file.get("trustedRoot").unwrap_or(&file).to_string())?;
        Ok(Self(Arc::new(Verifier::new(&root)?)))
    }

    /// Checks the certificate, its time, the log's entry and the signature.
    pub fn identify(&self, envelope: &Envelope, artifact: Artifact) -> Result<Identity, Mismatch> {
        if !has_certificate(envelope) {
            return Err(Mismatch::NotKeyless);
        }
        let checked = self.verify(envelope, artifact, &VerificationPolicy::any_identity())?;
        let claims = checked.certificate().map(|certificate| &certificate.ci_claims);
        let repository = claims.and_then(|claims| {
            let by_url =
                || claims.source_repository_uri.as_ref()?.strip_prefix("https://github.com/");
            claims.deprecated_github.workflow_repository.as_deref().or_else(by_url)
        });
        Ok(Identity {
            issuer: checked.issuer().unwrap_or_default().into(),
            subject: checked.identity().map(ToString::to_string).unwrap_or_default(),
            repository: repository.map(String::from),
        })
    }

    /// When a signature that `key` made was logged, in seconds since 1970.
    pub(super) fn logged_at(
        &self,
        envelope: &Envelope,
        artifact: Artifact,
        key: &PublicKey,
    ) -> Result<i64, Mismatch> {
        let checked = if has_certificate(envelope) {
            // The caller has its own reason to trust the key.
            let policy = VerificationPolicy::any_identity().skip_certificate_chain();
            self.verify(envelope, artifact, &policy)?
        } else {
            self.verify(envelope, artifact, &PublicKeyVerificationPolicy::new(key.der.clone()))?
        };
        let time = checked.verified_timestamps().iter().min().ok_or(Mismatch::NotLogged)?;
        Ok(time.as_second())
    }

    fn verify(
        &self,
        envelope: &Envelope,
        artifact: Artifact,
        policy: &impl Policy,
    ) -> Result<VerificationResult, Mismatch> {
        let bundle = envelope.bundle.as_ref().ok_or(Mismatch::NotLogged)?;
        let checked = provider::with_message(&envelope.message, || {
            if envelope.statement.is_none() {
                return Ok(self.0.verify(&envelope.message, bundle, policy));
            }
            Sha256Hash::from_hex(artifact.hex()).map(|digest| self.0.verify(digest, bundle, policy))
        });
        let checked = checked.map_err(|_| Mismatch::OtherDigest)?;
        checked.map_err(|error| Mismatch::Untrusted(error.to_string()))
    }
}

fn has_certificate(envelope: &Envelope) -> bool {
    envelope.bundle.as_ref().is_some_and(|bundle| bundle.signing_certificate().is_some())
}

pub(super) fn is_logged(envelope: &Envelope) -> bool {
    envelope.bundle.as_ref().is_some_and(|it| !it.verification_material.tlog_entries.is_empty())
}
