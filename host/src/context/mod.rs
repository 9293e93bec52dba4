//! Answers a module's Kubernetes callbacks, from files or from a cluster.

mod callbacks;
mod capabilities;
mod cluster;
mod files;
mod grants;
mod overlay;
mod review;
mod source;

pub(crate) use callbacks::Callbacks;
pub(crate) use capabilities::missing_callbacks;
pub use cluster::{ClusterContext, WatchState, connect};
pub(crate) use grants::{Granted, Grants};
pub use overlay::Overlay;
pub(crate) use review::one_review;
pub use slicegate_pipeline::context::{FileContext, ListQuery, View};
pub use source::{Answer, ContextSource};
