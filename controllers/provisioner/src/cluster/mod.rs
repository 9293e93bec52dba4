//! What the provisioner reads from Kubernetes.

mod api;
mod cache;
mod events;
mod kubernetes;
mod slices;

pub use self::api::{Clock, ClusterApi, SliceApi, StaticPoolApi};
pub use self::kubernetes::Kubernetes;
