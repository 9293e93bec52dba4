//! X.509 certificates that a policy brings.

use std::sync::LazyLock;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, TrustAnchor, UnixTime};
use sigstore_verify::types::DerPublicKey;
use webpki::{EndEntityCert, ExtendedKeyUsageValidator, KeyPurposeIdIter};
use x509_parser::prelude::{FromDer, X509Certificate};

use super::keyless::is_logged;
use super::{Artifact, Envelope, Mismatch, PublicKey, TrustRoot};

/// The first three have Kubewarden's words, which policies pass on.
#[derive(Debug, thiserror::Error)]
pub enum CertificateFault {
    #[error("Certificate is being used after its expiration date")]
    Expired,
    #[error("Certificate is being used before its validity date")]
    NotYetValid,
    #[error("Certificate is not trusted by the provided cert chain")]
    OtherIssuer,
    #[error("Certificate not trusted: {0}")]
    Untrusted(String),
    #[error("a certificate cannot be read: {0}")]
    Unreadable(String),
}

fn unreadable(cause: impl ToString) -> CertificateFault {
    CertificateFault::Unreadable(cause.to_string())
}

struct AnyPurpose;

impl ExtendedKeyUsageValidator for AnyPurpose {
    fn validate(&self, _: KeyPurposeIdIter<'_, '_>) -> Result<(), webpki::Error> {
        Ok(())
    }
}

static SYSTEM_ROOTS: LazyLock<Vec<TrustAnchor>> = LazyLock::new(|| {
    let roots = rustls_native_certs::load_native_certs().certs;
    roots.iter().filter_map(|root| Some(anchor(root).ok()?.to_owned())).collect()
});

fn anchor<'a>(root: &'a CertificateDer<'a>) -> Result<TrustAnchor<'a>, CertificateFault> {
    webpki::anchor_from_trusted_cert(root).map_err(unreadable)
}

/// The last of `chain` is the root. Without a chain, the system's roots count.
pub fn check_chain(
    certificate: &CertificateDer,
    chain: Option<&[CertificateDer]>,
    time: UnixTime,
) -> Result<(), CertificateFault> {
    let Some(chain) = chain else { return check_path(certificate, &SYSTEM_ROOTS, &[], time) };
    let (root, between) = chain.split_last().ok_or(CertificateFault::OtherIssuer)?;
    check_path(certificate, &[anchor(root)?], between, time)
}

fn check_path(
    certificate: &CertificateDer,
    roots: &[TrustAnchor],
    between: &[CertificateDer],
    time: UnixTime,
) -> Result<(), CertificateFault> {
    let leaf = EndEntityCert::try_from(certificate).map_err(unreadable)?;
    let algorithms = crate::tls_provider().signature_verification_algorithms.all;
    let path = leaf.verify_for_usage(algorithms, roots, between, time, AnyPurpose, None, None);
    path.map(drop).map_err(|error| match error {
        webpki::Error::CertExpired { .. } => CertificateFault::Expired,
        webpki::Error::CertNotValidYet { .. } => CertificateFault::NotYetValid,
        webpki::Error::UnknownIssuer | webpki::Error::InvalidSignatureForPublicKey => {
            CertificateFault::OtherIssuer
        }
        other => CertificateFault::Untrusted(other.to_string()),
    })
}

/// A certificate for signing code, whose key must have made a signature.
#[derive(Clone, Debug)]
pub struct SigningCertificate {
    key: PublicKey,
    /// In seconds since 1970.
    validity: (i64, i64),
    needs_log: bool,
}

impl SigningCertificate {
    /// All are PEM. As in Kubewarden, each certificate of the chain is a root.
    pub fn new(
        pem: &[u8],
        chain: Option<&[Vec<u8>]>,
        needs_log: bool,
    ) -> Result<Self, CertificateFault> {
        let read = |pem: &[u8]| CertificateDer::from_pem_slice(pem).map_err(unreadable);
        let der = read(pem)?;
        let (_, certificate) = X509Certificate::from_der(&der).map_err(unreadable)?;
        let purposes = certificate.extended_key_usage().map_err(unreadable)?;
        if !purposes.is_some_and(|purposes| purposes.value.code_signing) {
            return Err(CertificateFault::Untrusted("it is not for signing code".into()));
        }
        let period = certificate.validity();
        let validity = (period.not_before.timestamp(), period.not_after.timestamp());
        if jiff::Timestamp::now().as_second() < validity.0 {
            return Err(CertificateFault::NotYetValid);
        }
        if let Some(chain) = chain {
            let chain = chain.iter().map(|pem| read(pem)).collect::<Result<Vec<_>, _>>()?;
            let roots = chain.iter().map(anchor).collect::<Result<Vec<_>, _>>()?;
            // A signature outlives its certificate.
            let issued = std::time::Duration::from_secs(validity.0.try_into().unwrap_or(0));
            check_path(&der, &roots, &[], UnixTime::since_unix_epoch(issued))?;
        }
        let key = PublicKey::from_der(DerPublicKey::from_bytes(certificate.public_key().raw));
        Ok(Self { key: key.map_err(unreadable)?, validity, needs_log })
    }

    pub(super) fn has_signed(
        &self,
        envelope: &Envelope,
        artifact: Artifact,
        root: &TrustRoot,
    ) -> Result<(), Mismatch> {
        self.key.has_signed(envelope)?;
        if !is_logged(envelope) {
            return if self.needs_log { Err(Mismatch::NotLogged) } else { Ok(()) };
        }
        let (time, (start, end)) = (root.logged_at(envelope, artifact, &self.key)?, self.validity);
        if (start..=end).contains(&time) { Ok(()) } else { Err(Mismatch::OutOfDate) }
    }
}
