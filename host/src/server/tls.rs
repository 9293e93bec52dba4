use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arc_swap::ArcSwap;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use slicegate_manifests::decode_text;
use tokio_rustls::TlsAcceptor;

use crate::tls_provider;

pub enum CertificateSource {
    /// Read again whenever they change.
    Files {
        certificate: PathBuf,
        key: PathBuf,
    },
    Inline {
        certificate: Vec<u8>,
        key: Vec<u8>,
    },
}

#[derive(Clone, PartialEq, Eq)]
pub struct Pem {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

impl CertificateSource {
    pub(super) fn read(&self) -> Result<Pem> {
        let read = |path: &Path| {
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(match self {
            Self::Files { certificate, key } => {
                Pem { certificate: read(certificate)?, key: read(key)? }
            }
            Self::Inline { certificate, key } => {
                Pem { certificate: certificate.clone(), key: key.clone() }
            }
        })
    }

    /// An expired certificate is refused if the one `in_use` is still valid.
    fn parse(&self, pem: &Pem, in_use: Option<&Identity>) -> Result<Identity> {
        let (certificate_name, key_name) = match self {
            Self::Files { certificate, key } => {
                (certificate.to_string_lossy(), key.to_string_lossy())
            }
            Self::Inline { .. } => ("--server-cert".into(), "--server-key".into()),
        };
        let no_certificate = || format!("{certificate_name} holds no valid PEM certificate");
        let [chain, key] = [&pem.certificate, &pem.key].map(|bytes| decode_text(bytes));
        let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<Vec<_>, _>>();
        let chain = chain.with_context(no_certificate)?;
        ensure!(!chain.is_empty(), no_certificate());
        let (_, leaf) =
            x509_parser::parse_x509_certificate(&chain[0]).with_context(no_certificate)?;
        let expiry = leaf.validity().not_after.timestamp();
        // The parser's own error can quote the key.
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).ok();
        let key = key.with_context(|| format!("{key_name} holds no valid PEM private key"))?;
        let pair = CertifiedKey::from_der(chain, key, &tls_provider())
            .with_context(|| format!("the key in {key_name} does not match the certificate in {certificate_name}, or is of an unsupported kind"))?;
        let now = jiff::Timestamp::now().as_second();
        if expiry < now {
            let old_one_is_valid = in_use.is_some_and(|old| old.expiry >= now);
            ensure!(!old_one_is_valid, "the certificate in {certificate_name} has expired");
            tracing::warn!(
                certificate = &*certificate_name,
                "the certificate has expired, and the API server will refuse it"
            );
        }
        Ok(Identity { pair: Arc::new(pair), expiry })
    }
}

pub struct Certificates {
    pub source: CertificateSource,
    pub first_content: Pem,
    current: Arc<Current>,
}

#[derive(Debug)]
struct Identity {
    pair: Arc<CertifiedKey>,
    /// In seconds since 1970.
    expiry: i64,
}

#[derive(Debug)]
struct Current(ArcSwap<Identity>);

impl ResolvesServerCert for Current {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.0.load().pair.clone())
    }
}

impl Certificates {
    pub fn load(source: CertificateSource) -> Result<Arc<Self>> {
        let first_content = source.read()?;
        let current = Current(ArcSwap::from_pointee(source.parse(&first_content, None)?));
        Ok(Arc::new(Self { source, first_content, current: Arc::new(current) }))
    }

    pub fn replace(&self, pem: &Pem) -> Result<()> {
        let identity = self.source.parse(pem, Some(&self.current.0.load()))?;
        self.current.0.store(Arc::new(identity));
        Ok(())
    }

    /// When the certificate in use expires, in seconds since 1970.
    pub fn expiry(&self) -> i64 {
        self.current.0.load().expiry
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        let mut config = ServerConfig::builder_with_provider(Arc::new(tls_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(self.current.clone());
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Arc::new(config).into())
    }
}
