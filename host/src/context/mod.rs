//! Answers a module's callbacks, from files, a cluster or the network.

mod callbacks;
mod capabilities;
mod cluster;
mod files;
mod grants;
mod lookups;
mod overlay;
mod review;
mod source;
mod trust;

pub(crate) use callbacks::Callbacks;
pub(crate) use capabilities::missing_callbacks;
pub use cluster::{ClusterContext, WatchState, connect};
pub(crate) use grants::{Granted, Grants};
pub use lookups::{Lookups, Query};
pub use overlay::Overlay;
pub(crate) use review::one_review;
pub use slicegate_pipeline::context::{FileContext, ListQuery, View};
pub use source::{Answer, ContextSource};
