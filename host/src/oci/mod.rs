//! Policies as OCI artifacts, in Kubewarden's format, and the configs of container images.
//!
//! A pull goes from a tag to a manifest to a module. Each step is checked against its digest and
//! kept in a cache on disk, which answers when the registry cannot.

mod artifact;
mod cache;
mod error;
mod image;
mod login;
mod options;
mod pull;
mod push;
mod session;
mod tokens;
mod uri;

pub use cache::{digest_of, replace_file};
pub use error::Error;
pub use image::{ImageConfigs, RegistryAccess};
pub use options::{Registries, TransferProgress};
pub use pull::{Pulled, Staleness};
pub use uri::Uri;
