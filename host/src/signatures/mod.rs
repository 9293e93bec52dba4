//! Checks cosign's signatures, offline. `oci` fetches them, and `sigstore-verify` and ring do the
//! cryptography.
//!
//! ```text
//! Signature ─ Envelope ─┬ is it about this digest?   its annotations ─┐
//!                       └ who made it?   a key, or TrustRoot: Identity ┴ Requirement ─ Verification
//! ```

mod certificate;
mod config;
mod envelope;
mod keyless;
mod provider;
mod requirement;
mod verification;

pub use certificate::{CertificateFault, SigningCertificate, check_chain};
pub use config::{VerificationConfig, read_trust_root};
pub use envelope::{Artifact, Envelope, Mismatch, Signature};
pub use keyless::{Identity, TrustRoot};
pub use requirement::{Annotations, PublicKey, Requirement, Subject, UrlPrefix};
pub use verification::{Unmet, Verification};
