//! Answers a module's Kubernetes callbacks, from files or from a cluster.

mod callbacks;
mod cluster;
mod files;
mod images;
mod overlay;
mod query;
mod store;
mod view;

use futures::future::BoxFuture;
use serde_json::Value;
use slicegate_kit::context::Get;

pub(crate) use callbacks::Callbacks;
pub use cluster::{ClusterContext, WatchState, connect};
pub use files::FileContext;
pub(crate) use images::ImageAccess;
pub use overlay::Overlay;
pub use query::ListQuery;
pub use view::View;

/// An error is the text that the module gets, without Kubewarden's prefix.
pub type Answer<'a, T> = BoxFuture<'a, Result<T, String>>;

pub trait ContextSource: Send + Sync {
    /// The whole object, or `None` if it does not exist.
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>>;

    /// The JSON of the matching objects, masked, and joined by commas.
    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String>;

    /// The status of a SubjectAccessReview with this spec.
    fn can_i(&self, spec: Value) -> Answer<'_, Value>;
}
