//! Policies as OCI artifacts, in Kubewarden's format, and what policies ask about images.
//!
//! A pull goes from a tag to a manifest to a module. Each step is checked against its digest, and
//! the manifest against its signatures. All are kept in a cache on disk, which answers when the
//! registry cannot.

mod artifact;
mod cache;
mod error;
mod image;
mod login;
mod options;
mod pull;
mod push;
mod session;
mod signatures;
mod tokens;
mod uri;

pub use cache::{digest_of, replace_file};
pub use error::Error;
pub use image::Image;
pub use options::{Registries, RegistryAccess, TransferProgress};
pub use pull::{Pulled, Staleness};
pub use uri::Uri;
