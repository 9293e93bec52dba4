//! The payloads of Kubewarden's callbacks for signatures and certificates.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::signatures::{
    Annotations, CertificateFault, PublicKey, Requirement, SigningCertificate, Subject,
    VerificationConfig, check_chain,
};

/// The payload of `oci/v2/verify`.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
pub struct VerifyCall {
    pub(super) image: String,
    annotations: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    signers: Signers,
}

/// Each that is listed must have signed.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
#[serde(tag = "type")]
enum Signers {
    #[serde(rename = "SigstorePubKeyVerify")]
    Keys { pub_keys: Vec<String> },
    #[serde(rename = "SigstoreKeylessVerify")]
    Keyless { keyless: Vec<Exact> },
    #[serde(rename = "SigstoreKeylessPrefixVerify")]
    KeylessPrefix { keyless_prefix: Vec<Prefixed> },
    #[serde(rename = "SigstoreGithubActionsVerify")]
    GithubActions { owner: String, repo: Option<String> },
    #[serde(rename = "SigstoreCertificateVerify")]
    Certificate {
        certificate: Vec<u8>,
        certificate_chain: Option<Vec<Vec<u8>>>,
        require_rekor_bundle: bool,
    },
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
struct Exact {
    issuer: String,
    subject: String,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
struct Prefixed {
    issuer: String,
    url_prefix: String,
}

impl VerifyCall {
    /// `oci/v1/verify` has the type as the key of the other fields.
    pub(super) fn from_v1(call: BTreeMap<String, Map<String, Value>>) -> serde_json::Result<Self> {
        let (kind, mut fields) = call.into_iter().next().unwrap_or_default();
        fields.insert("type".into(), kind.into());
        serde_json::from_value(fields.into())
    }

    pub(super) fn config(&self) -> Result<VerificationConfig> {
        let annotations = || self.annotations.clone().map(Annotations::from);
        let keyless = |issuer, subject| Requirement::GenericIssuer {
            issuer,
            subject,
            annotations: annotations(),
        };
        let requirements: Result<_> = match self.signers.clone() {
            Signers::Keys { pub_keys } => {
                let keys = pub_keys.into_iter().map(PublicKey::try_from);
                keys.map(|key| {
                    Ok(Requirement::PubKey { key: key?, owner: None, annotations: annotations() })
                })
                .collect()
            }
            Signers::Keyless { keyless: all } => all
                .into_iter()
                .map(|it| Ok(keyless(it.issuer, Subject::Equal(it.subject))))
                .collect(),
            Signers::KeylessPrefix { keyless_prefix } => keyless_prefix
                .into_iter()
                .map(|it| Ok(keyless(it.issuer, Subject::UrlPrefix(it.url_prefix.try_into()?))))
                .collect(),
            Signers::GithubActions { owner, repo } => {
                Ok(vec![Requirement::GithubAction { owner, repo, annotations: annotations() }])
            }
            Signers::Certificate { certificate, certificate_chain, require_rekor_bundle } => {
                let chain = certificate_chain.as_deref();
                let certificate =
                    SigningCertificate::new(&certificate, chain, require_rekor_bundle)?;
                Ok(vec![Requirement::Certificate { certificate, annotations: annotations() }])
            }
        };
        VerificationConfig::all_of(requirements?)
    }
}

/// The payload of `crypto/v1/is_certificate_trusted`.
#[derive(Deserialize)]
pub(super) struct CertificateCall {
    cert: Certificate,
    cert_chain: Option<Vec<Certificate>>,
    /// The time to check at, and not a limit. Empty means now.
    not_after: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "encoding", content = "data")]
enum Certificate {
    Pem(Vec<u8>),
    Der(Vec<u8>),
}

impl Certificate {
    fn der(&self) -> Result<CertificateDer<'_>> {
        match self {
            Self::Pem(pem) => {
                CertificateDer::from_pem_slice(pem).context("a certificate is not PEM")
            }
            Self::Der(der) => Ok(CertificateDer::from_slice(der)),
        }
    }
}

impl CertificateCall {
    pub(super) fn answer(&self) -> Result<Value> {
        let time = match self.not_after.as_deref().filter(|time| !time.is_empty()) {
            Some(time) => time.parse().context("not_after is not in the format of RFC 3339")?,
            None => jiff::Timestamp::now(),
        };
        let time = Duration::from_secs(time.as_second().try_into().unwrap_or(0));
        let chain = self.cert_chain.as_ref().map(|all| all.iter().map(Certificate::der).collect());
        let chain: Option<Vec<_>> = Option::<Result<_>>::transpose(chain)?;
        match check_chain(&self.cert.der()?, chain.as_deref(), UnixTime::since_unix_epoch(time)) {
            Ok(()) => Ok(json!({"trusted": true, "reason": ""})),
            Err(fault @ CertificateFault::Unreadable(_)) => Err(fault.into()),
            Err(fault) => Ok(json!({"trusted": false, "reason": fault.to_string()})),
        }
    }
}
