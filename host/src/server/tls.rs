//! The server's certificate, and the authorities that vouch for its clients.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arc_swap::ArcSwap;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{RootCertStore, ServerConfig};
use slicegate_manifests::decode_text;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use crate::tls_provider;

/// A certificate and its key, as PEM.
#[derive(Clone, PartialEq, Eq)]
pub struct Pair {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

pub enum CertificateSource {
    /// Read again whenever they change.
    Files {
        certificate: PathBuf,
        key: PathBuf,
    },
    Inline(Pair),
    /// The one that the server made for itself, and keeps in a Secret.
    Own(watch::Receiver<Pair>),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Pem {
    pair: Pair,
    client_authorities: Option<Vec<u8>>,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// `name` is what an error calls the text.
pub fn certificates_in(pem: &[u8], name: &str) -> Result<Vec<CertificateDer<'static>>> {
    let text = decode_text(pem);
    let all = CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>();
    all.ok().filter(|all| !all.is_empty()).with_context(|| no_certificate(name))
}

fn no_certificate(name: &str) -> String {
    format!("{name} holds no valid PEM certificate")
}

impl Pair {
    /// Also gives the time when it expires, in seconds since 1970.
    pub fn parse(&self, [certificate_name, key_name]: [&str; 2]) -> Result<(CertifiedKey, i64)> {
        let chain = certificates_in(&self.certificate, certificate_name)?;
        let (_, leaf) = x509_parser::parse_x509_certificate(&chain[0])
            .with_context(|| no_certificate(certificate_name))?;
        let expiry = leaf.validity().not_after.timestamp();
        // The parser's own error can quote the key.
        let key = PrivateKeyDer::from_pem_slice(decode_text(&self.key).as_bytes()).ok();
        let key = key.with_context(|| format!("{key_name} holds no valid PEM private key"))?;
        let pair = CertifiedKey::from_der(chain, key, &tls_provider()).with_context(|| {
            format!(
                "the key in {key_name} does not match the certificate in {certificate_name}, or is \
                 of an unsupported kind"
            )
        })?;
        Ok((pair, expiry))
    }
}

/// Where the PEM comes from.
pub struct Sources {
    pub certificate: CertificateSource,
    pub client_authorities: Option<PathBuf>,
}

impl Sources {
    pub fn read(&self) -> Result<Pem> {
        let pair = match &self.certificate {
            CertificateSource::Files { certificate, key } => {
                Pair { certificate: read(certificate)?, key: read(key)? }
            }
            CertificateSource::Inline(pair) => pair.clone(),
            CertificateSource::Own(pair) => pair.borrow().clone(),
        };
        Ok(Pem {
            pair,
            client_authorities: self.client_authorities.as_deref().map(read).transpose()?,
        })
    }

    /// An expired certificate is refused if the one `in_use` is still valid.
    fn parse(&self, pem: &Pem, in_use: Option<&Current>) -> Result<Current> {
        let [name, key_name] = match &self.certificate {
            CertificateSource::Files { certificate, key } => {
                [certificate, key].map(|path| path.to_string_lossy())
            }
            CertificateSource::Inline(_) => ["--server-cert".into(), "--server-key".into()],
            CertificateSource::Own(_) => ["the Secret".into(), "the Secret".into()],
        };
        let (pair, expiry) = pem.pair.parse([&name, &key_name])?;
        let now = jiff::Timestamp::now().as_second();
        if expiry < now {
            let old_one_is_valid = in_use.is_some_and(|old| old.expiry >= now);
            ensure!(!old_one_is_valid, "the certificate in {name} has expired");
            tracing::warn!(
                certificate = &*name,
                "the certificate has expired, and the API server will refuse it"
            );
        }
        let mut config = ServerConfig::builder_with_provider(Arc::new(tls_provider()))
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(self.verifier(pem)?)
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(pair)));
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Current { acceptor: Arc::new(config).into(), expiry })
    }

    fn verifier(&self, pem: &Pem) -> Result<Arc<dyn ClientCertVerifier>> {
        let (Some(path), Some(text)) = (&self.client_authorities, &pem.client_authorities) else {
            return Ok(WebPkiClientVerifier::no_client_auth());
        };
        let (name, mut roots) = (path.to_string_lossy(), RootCertStore::empty());
        for authority in certificates_in(text, &name)? {
            roots.add(authority).with_context(|| no_certificate(&name))?;
        }
        let verifier =
            WebPkiClientVerifier::builder_with_provider(roots.into(), tls_provider().into());
        // A kubelet's probe has no certificate. Its reviews are refused by the routes.
        Ok(verifier.allow_unauthenticated().build()?)
    }
}

pub struct Certificates {
    pub sources: Sources,
    pub first_content: Pem,
    current: ArcSwap<Current>,
}

struct Current {
    acceptor: TlsAcceptor,
    /// In seconds since 1970.
    expiry: i64,
}

impl Certificates {
    pub fn load(sources: Sources) -> Result<Arc<Self>> {
        let first_content = sources.read()?;
        let current = ArcSwap::from_pointee(sources.parse(&first_content, None)?);
        Ok(Arc::new(Self { sources, first_content, current }))
    }

    pub fn replace(&self, pem: &Pem) -> Result<()> {
        let current = self.sources.parse(pem, Some(&self.current.load()))?;
        self.current.store(Arc::new(current));
        Ok(())
    }

    /// When the certificate in use expires, in seconds since 1970.
    pub fn expiry(&self) -> i64 {
        self.current.load().expiry
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.current.load().acceptor.clone()
    }

    pub fn checks_clients(&self) -> bool {
        self.sources.client_authorities.is_some()
    }
}
