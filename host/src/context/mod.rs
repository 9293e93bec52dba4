//! Answers a module's Kubernetes callbacks, from files or from a cluster.

mod callbacks;
mod capabilities;
mod cluster;
mod files;
mod images;
mod index;
mod overlay;
mod query;
mod runs;
mod source;
mod store;
mod view;

pub(crate) use callbacks::Callbacks;
pub(crate) use capabilities::missing_callbacks;
pub use cluster::{ClusterContext, WatchState, connect};
pub use files::FileContext;
pub(crate) use images::ImageAccess;
pub use overlay::Overlay;
pub use query::ListQuery;
pub use source::{Answer, ContextSource};
pub use view::View;
