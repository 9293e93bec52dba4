//! What the two older webhooks assume, so that swapping the image is enough.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use crate::server::CertificateSource;

pub struct ServeDefaults {
    folder: &'static str,
    /// The certificate and the key are `<stem>.crt` and `<stem>.key`.
    stems: &'static [&'static str],
    pub address: &'static str,
    pub policies: &'static [&'static str],
}

impl ServeDefaults {
    pub const GO: Self = Self {
        folder: "/etc/kuberay-tpu-webhook/tls",
        stems: &["tls"],
        address: ":443",
        policies: &["tpu-pod", "ray-topology", "job-key"],
    };

    /// Its account may read nothing, so it serves no policy that watches pods.
    const PYTHON: Self = Self {
        folder: "/certs",
        stems: &["tls", "webhook"],
        address: ":5000",
        policies: &["job-key"],
    };

    /// Tells which webhook's pod this is by where the certificate is mounted.
    pub fn detect() -> Result<(&'static Self, CertificateSource)> {
        Self::detect_under(Path::new("/"))
    }

    fn detect_under(root: &Path) -> Result<(&'static Self, CertificateSource)> {
        let mut tried = Vec::new();
        for defaults in [&Self::GO, &Self::PYTHON] {
            for stem in defaults.stems {
                let certificate = root.join(&defaults.folder[1..]).join(stem).with_extension("crt");
                if certificate.exists() {
                    let key = certificate.with_extension("key");
                    return Ok((defaults, CertificateSource::Files { certificate, key }));
                }
                tried.push(certificate.display().to_string());
            }
        }
        bail!(
            "there is no certificate at {}; give --tls-cert-file and --tls-private-key-file",
            tried.join(" or ")
        )
    }
}

/// The Python webhook's two variables, as settings by policy.
pub fn settings_from_environment() -> Value {
    let variable = |name| std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
    let force = variable("FORCE_ON_DEMAND");
    if !matches!(force.as_str(), "" | "true" | "false") {
        tracing::warn!(value = force, "FORCE_ON_DEMAND is off: only \"true\" turns it on");
    }
    json!({"job-key": {
        "forceOnDemand": force == "true",
        "locationHint": variable("RESERVATION_LOCATION_HINT"),
    }})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mounted_certificate_decides_the_port_and_the_key() {
        let root = tempfile::tempdir().unwrap();
        let error = ServeDefaults::detect_under(root.path()).err().unwrap().to_string();
        assert!(error.contains("certs/webhook.crt; give --tls-cert-file"), "{error}");
        for (stem, address) in [
            ("certs/webhook", ":5000"),
            ("certs/tls", ":5000"),
            ("etc/kuberay-tpu-webhook/tls/tls", ":443"),
        ] {
            let stem = root.path().join(stem);
            std::fs::create_dir_all(stem.parent().unwrap()).unwrap();
            std::fs::write(stem.with_extension("crt"), "").unwrap();
            let (defaults, source) = ServeDefaults::detect_under(root.path()).unwrap();
            assert_eq!(defaults.address, address);
            assert!(
                matches!(source, CertificateSource::Files { key, .. } if key == stem.with_extension("key"))
            );
        }
    }
}
