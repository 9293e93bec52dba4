//! slicegate's host: it runs Kubewarden policy modules on admission requests.
//!
//! ```text
//! files ───── cli ─── Admitter ─┐
//! API server ─ server ──────────┴─ Chain ─ admission::Policy ─ engine    a fresh Wasm instance
//!                                                                └ context   files, or a cluster
//! a cluster or a dump ─ doctor ─ Snapshot ─ findings
//! a cluster's changes ─ watch ──┘           └ Events, metrics
//! ```
//!
//! `Admitter` and `Chain` are `slicegate_pipeline`'s. This crate adds what needs I/O: the engine,
//! the cluster, HTTPS and the terminal. Modules come from `builtin`, a file or `oci`, by `source`,
//! and `signatures` says whether a pulled one may run.

pub mod admission;
pub mod builtin;
pub mod cli;
pub mod context;
mod doctor;
pub mod engine;
pub mod oci;
mod overload;
mod progress;
pub mod server;
pub mod signatures;
pub mod source;
mod waiting;
mod watch;

/// The one TLS implementation in the binary.
#[allow(deprecated, reason = "kube uses ring, and a second provider would double the build")]
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
