//! The root certificates of the image.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use webpki_root_certs::TLS_SERVER_ROOT_CERTS;

/// The crate that they come from, whose licence the image must carry.
pub const SOURCE: &str = "webpki-root-certs";

/// Mozilla's list, as PEM.
pub fn bundle() -> String {
    let block = |der: &[u8]| {
        let lines: String = der.chunks(48).map(|it| BASE64_STANDARD.encode(it) + "\n").collect();
        format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
    };
    TLS_SERVER_ROOT_CERTS.iter().map(|certificate| block(certificate)).collect()
}
