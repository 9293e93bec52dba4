//! One entry of a verification config: who must have signed, and with which annotations.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::anyhow;
use reqwest::Url;
use serde::Deserialize;
use serde_json::Value;
use sigstore_verify::crypto::{KeyAlgorithm, VerificationKey, validate_raw_public_key};
use sigstore_verify::types::{DerPublicKey, HashAlgorithm};

use super::{Envelope, Identity, Mismatch, SigningCertificate, provider};

const GITHUB_ISSUER: &str = "https://token.actions.githubusercontent.com";

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", deny_unknown_fields)]
pub enum Requirement {
    PubKey {
        key: PublicKey,
        owner: Option<String>,
        annotations: Option<Annotations>,
    },
    GenericIssuer {
        issuer: String,
        subject: Subject,
        annotations: Option<Annotations>,
    },
    GithubAction {
        owner: String,
        repo: Option<String>,
        annotations: Option<Annotations>,
    },
    /// Only a policy can ask for this.
    #[serde(skip)]
    Certificate {
        certificate: SigningCertificate,
        annotations: Option<Annotations>,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    Equal(String),
    UrlPrefix(UrlPrefix),
}

/// Ends in a slash, or `…/acme` would also cover `…/acme-evil`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct UrlPrefix(String);

impl TryFrom<String> for UrlPrefix {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        let url = Url::parse(&text).map_err(|error| anyhow!("{text:?} is no URL: {error}"))?;
        let slash = if url.as_str().ends_with('/') { "" } else { "/" };
        Ok(Self(format!("{url}{slash}")))
    }
}

/// Values are compared as text, since YAML reads `true` and `2` as other types.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Annotations(BTreeMap<String, Value>);

impl From<BTreeMap<String, String>> for Annotations {
    fn from(pairs: BTreeMap<String, String>) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key, value.into())).collect())
    }
}

impl Annotations {
    pub(super) fn are_in(&self, signed: &Value) -> Result<(), Mismatch> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        match self.0.iter().find(|(key, value)| signed.get(key).map(text) != Some(text(value))) {
            Some((key, value)) => {
                Err(Mismatch::Annotation { key: key.clone(), value: text(value) })
            }
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicKey {
    pub(super) der: DerPublicKey,
    algorithm: KeyAlgorithm,
}

impl TryFrom<String> for PublicKey {
    type Error = anyhow::Error;

    fn try_from(pem: String) -> anyhow::Result<Self> {
        // The cause is left out, as this may be a private key.
        let der = DerPublicKey::from_pem(&pem)
            .map_err(|_| anyhow!("the key is not a PEM PUBLIC KEY. Give the text of cosign.pub"))?;
        Self::from_der(der).map_err(|error| anyhow!("the key cannot be used: {error}"))
    }
}

impl PublicKey {
    pub(super) fn from_der(der: DerPublicKey) -> sigstore_verify::crypto::Result<Self> {
        provider::install();
        let key = VerificationKey::from_spki(&der)?;
        validate_raw_public_key(key.scheme(), key.as_bytes())?;
        provider::algorithm(key.scheme())?;
        Ok(Self { algorithm: KeyAlgorithm::from_spki(&der)?, der })
    }

    pub(super) fn has_signed(&self, envelope: &Envelope) -> Result<(), Mismatch> {
        // cosign hashes with SHA-256 for every key in one format, and by the key's size in the other.
        let with_sha256 = self.algorithm.resolve_signing_scheme(HashAlgorithm::Sha2256).ok();
        let schemes = [Some(self.algorithm.default_signing_scheme()), with_sha256];
        let is_valid = schemes.into_iter().flatten().any(|scheme| {
            VerificationKey::from_der(&self.der, scheme)
                .is_ok_and(|key| key.verify(&envelope.message, &envelope.signature).is_ok())
        });
        if is_valid { Ok(()) } else { Err(Mismatch::OtherKey) }
    }
}

impl Requirement {
    pub(super) fn annotations(&self) -> Option<&Annotations> {
        let (Self::PubKey { annotations, .. }
        | Self::GenericIssuer { annotations, .. }
        | Self::GithubAction { annotations, .. }
        | Self::Certificate { annotations, .. }) = self;
        annotations.as_ref()
    }
}

impl Identity {
    pub(super) fn is(&self, issuer: &str, subject: &Subject) -> Result<(), Mismatch> {
        self.is_from(issuer)?;
        let fits = match subject {
            Subject::Equal(whole) => self.subject == *whole,
            Subject::UrlPrefix(UrlPrefix(prefix)) => self.subject.starts_with(prefix),
        };
        if fits { Ok(()) } else { Err(Mismatch::OtherSubject(self.subject.clone())) }
    }

    pub(super) fn is_workflow_of(&self, owner: &str, repo: Option<&str>) -> Result<(), Mismatch> {
        self.is_from(GITHUB_ISSUER)?;
        let repository = self.repository.as_deref().unwrap_or_default();
        let fits = repository.split_once('/').is_some_and(|(its_owner, its_name)| {
            its_owner == owner && repo.is_none_or(|name| name == its_name)
        });
        if fits { Ok(()) } else { Err(Mismatch::OtherRepository(repository.into())) }
    }

    fn is_from(&self, issuer: &str) -> Result<(), Mismatch> {
        if self.issuer == issuer { Ok(()) } else { Err(Mismatch::OtherIssuer(self.issuer.clone())) }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PubKey { owner: None, .. } => write!(f, "pubKey"),
            Self::PubKey { owner: Some(owner), .. } => write!(f, "pubKey of {owner:?}"),
            Self::GenericIssuer { issuer, subject, .. } => {
                let (Subject::Equal(subject) | Subject::UrlPrefix(UrlPrefix(subject))) = subject;
                write!(f, "genericIssuer {issuer:?} for {subject:?}")
            }
            Self::GithubAction { owner, repo, .. } => {
                write!(f, "githubAction of {owner}/{}", repo.as_deref().unwrap_or("*"))
            }
            Self::Certificate { .. } => write!(f, "certificate"),
        }
    }
}
