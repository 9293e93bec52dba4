//! cosign's two formats, brought to one: the signed bytes, and what they say.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sigstore_verify::types::{Bundle, DerCertificate, SignatureBytes, SignatureContent};
use slicegate_kit::object::items;

const SIMPLE_TYPE: &str = "cosign container image signature";
const SIGNATURE: &str = "dev.cosignproject.cosign/signature";
const CERTIFICATE: &str = "dev.sigstore.cosign/certificate";
const LOG_ENTRY: &str = "dev.sigstore.cosign/bundle";
const IN_TOTO: &str = "application/vnd.in-toto+json";

/// A signature as a registry holds it. Nothing in it has been checked.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Signature {
    /// The old format: a layer, with its annotations.
    Simple {
        payload: String,
        annotations: BTreeMap<String, String>,
    },
    Bundle(String),
}

/// What a signature must be about.
#[derive(Clone, Copy, Debug)]
pub struct Artifact<'a> {
    /// `sha256:` and hex digits.
    pub digest: &'a str,
    /// Attestations share the bundle's envelope, and only this tells them from signatures.
    pub predicate_type: &'a str,
}

impl<'a> Artifact<'a> {
    /// A manifest, as `cosign sign` signs it.
    pub fn manifest(digest: &'a str) -> Self {
        Self { digest, predicate_type: "https://sigstore.dev/cosign/sign/v1" }
    }

    pub(super) fn hex(&self) -> &str {
        self.digest.trim_start_matches("sha256:")
    }
}

/// Why one signature does not count. Each text follows "a signature".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is for another digest")]
    OtherDigest,
    #[error("is an attestation of type {0:?}")]
    OtherType(String),
    #[error("is not by this key")]
    OtherKey,
    #[error("has no certificate in a transparency log")]
    NotKeyless,
    #[error("is in no transparency log")]
    NotLogged,
    #[error("was logged while its certificate was not valid")]
    OutOfDate,
    #[error("fails against the trusted root: {0}")]
    Untrusted(String),
    #[error("has the issuer {0:?}")]
    OtherIssuer(String),
    #[error("has the subject {0:?}")]
    OtherSubject(String),
    #[error("is from the repository {0:?}")]
    OtherRepository(String),
    #[error("lacks the annotation {key:?}: {value:?}")]
    Annotation { key: String, value: String },
}

fn unreadable(cause: impl ToString) -> Mismatch {
    Mismatch::Unreadable(cause.to_string().chars().take(200).collect())
}

pub struct Envelope {
    /// The bytes that were signed.
    pub(super) message: Vec<u8>,
    pub(super) signature: SignatureBytes,
    /// With the certificate and the log's entry. In the old format, only a logged signature has it.
    pub(super) bundle: Option<Bundle>,
    /// The in-toto statement of a bundle. In the old format, `message` is what is said.
    pub(super) statement: Option<Value>,
}

impl Envelope {
    pub fn open(signature: &Signature) -> Result<Self, Mismatch> {
        match signature {
            Signature::Simple { payload, annotations } => {
                let text = annotations.get(SIGNATURE).ok_or_else(|| unreadable("it is empty"))?;
                Ok(Self {
                    message: payload.clone().into_bytes(),
                    signature: SignatureBytes::from_base64(text).map_err(unreadable)?,
                    bundle: as_bundle(payload, text, annotations),
                    statement: None,
                })
            }
            Signature::Bundle(json) => {
                let bundle = Bundle::from_json(json).map_err(unreadable)?;
                let SignatureContent::DsseEnvelope(dsse) = &bundle.content else {
                    return Err(unreadable("it holds no statement"));
                };
                if dsse.payload_type != IN_TOTO {
                    return Err(Mismatch::OtherType(dsse.payload_type.clone()));
                }
                let statement = serde_json::from_slice(dsse.payload.as_bytes());
                Ok(Self {
                    message: dsse.pae(),
                    signature: dsse.signature.sig.clone(),
                    statement: Some(statement.map_err(unreadable)?),
                    bundle: Some(bundle),
                })
            }
        }
    }

    /// The signer's annotations, if this is about the artifact.
    pub(super) fn annotations_of(&self, artifact: Artifact) -> Result<Value, Mismatch> {
        let require_type = |found: &Value, wanted: &str| {
            let other = || Mismatch::OtherType(found.as_str().unwrap_or_default().into());
            if found == wanted { Ok(()) } else { Err(other()) }
        };
        if let Some(statement) = &self.statement {
            require_type(&statement["predicateType"], artifact.predicate_type)?;
            let mut subjects = items(&statement["subject"]).iter();
            let subject = subjects.find(|subject| subject["digest"]["sha256"] == artifact.hex());
            return Ok(subject.ok_or(Mismatch::OtherDigest)?["annotations"].clone());
        }
        let payload: Value = serde_json::from_slice(&self.message).map_err(unreadable)?;
        require_type(&payload["critical"]["type"], SIMPLE_TYPE)?;
        if payload["critical"]["image"]["docker-manifest-digest"] != artifact.digest {
            return Err(Mismatch::OtherDigest);
        }
        Ok(payload["optional"].clone())
    }
}

/// The old format's annotations hold what the first version of a bundle does.
fn as_bundle(
    payload: &str,
    signature: &str,
    annotations: &BTreeMap<String, String>,
) -> Option<Bundle> {
    let logged: Value = annotations.get(LOG_ENTRY)?.parse().ok()?;
    let entry = &logged["Payload"];
    let log = hex::decode(entry["logID"].as_str()?).ok()?;
    let mut material = json!({"tlogEntries": [{
        "logIndex": entry["logIndex"].to_string(),
        "logId": {"keyId": BASE64_STANDARD.encode(log)},
        "kindVersion": {"kind": "hashedrekord", "version": "0.0.1"},
        "integratedTime": entry["integratedTime"].to_string(),
        "inclusionPromise": {"signedEntryTimestamp": logged["SignedEntryTimestamp"]},
        "canonicalizedBody": entry["body"],
    }]});
    if let Some(pem) = annotations.get(CERTIFICATE).filter(|pem| !pem.is_empty()) {
        let der = DerCertificate::from_pem(pem).ok()?;
        material["x509CertificateChain"] = json!({"certificates": [{"rawBytes": der}]});
    } else {
        material["publicKey"] = json!({});
    }
    let digest = BASE64_STANDARD.encode(Sha256::digest(payload));
    let bundle = json!({
        "mediaType": "application/vnd.dev.sigstore.bundle+json;version=0.1",
        "verificationMaterial": material,
        "messageSignature": {
            "messageDigest": {"algorithm": "SHA2_256", "digest": digest},
            "signature": signature,
        },
    });
    Bundle::from_json(&bundle.to_string()).ok()
}
