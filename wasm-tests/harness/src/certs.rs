//! A certificate authority for loopback servers.

use std::path::PathBuf;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::Scratch;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// A certificate for `127.0.0.1` and `localhost`, and its key. Both are PEM.
#[derive(Clone)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    /// The authority that every client and cluster of the harness trusts.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Authority> = LazyLock::new(|| Authority::named("slicegate tests"));
        &SHARED
    }

    pub fn named(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = KeyPair::generate().expect("a key");
        Self(CertifiedIssuer::self_signed(params, key).expect("a certificate"))
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// The certificate as a `caBundle` holds it.
    pub fn bundle(&self) -> String {
        BASE64_STANDARD.encode(self.pem())
    }

    pub fn issue(&self) -> Identity {
        self.issue_until(2200)
    }

    /// An identity that expires as `year` begins.
    pub fn issue_until(&self, year: i32) -> Identity {
        self.sign(&["127.0.0.1", "localhost"], year)
    }

    pub fn issue_for(&self, host: &str) -> Identity {
        self.sign(&[host], 2200)
    }

    fn sign(&self, names: &[&str], year: i32) -> Identity {
        let names: Vec<String> = names.iter().map(ToString::to_string).collect();
        let mut params = CertificateParams::new(names).expect("valid names");
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        let key = KeyPair::generate().expect("a key");
        let certificate = params.signed_by(&key, &self.0).expect("a certificate");
        Identity { certificate: certificate.pem(), key: key.serialize_pem() }
    }
}

impl Identity {
    /// Writes `tls.crt` and `tls.key`, and returns their paths in that order.
    pub fn write(&self, folder: &Scratch) -> (PathBuf, PathBuf) {
        (folder.write("tls.crt", &self.certificate), folder.write("tls.key", &self.key))
    }
}
