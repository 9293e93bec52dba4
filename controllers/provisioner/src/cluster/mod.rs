//! What the provisioner reads from Kubernetes.

mod api;
mod cache;
mod events;
mod kubernetes;

pub use self::api::ClusterApi;
pub use self::kubernetes::Kubernetes;
