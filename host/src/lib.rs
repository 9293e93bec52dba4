//! slicegate's host: it runs Kubewarden policy modules on admission requests.
//!
//! ```text
//! cli, server -> admission -> engine     (one fresh Wasm instance per policy and request)
//!                          -> context    (answers the module's callbacks)
//! ```

pub mod admission;
pub mod builtin;
pub mod cli;
pub mod context;
pub mod doctor;
pub mod engine;
pub mod oci;
mod overload;
mod progress;
pub mod server;
pub mod source;
mod waiting;

/// The one TLS implementation in the binary.
#[allow(deprecated, reason = "kube uses ring, and a second provider would double the build")]
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
