use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::Value;
use slicegate_kit::context::Get;

use super::ListQuery;

/// An error is the text that the module gets, without Kubewarden's prefix.
pub type Answer<'a, T> = BoxFuture<'a, Result<T, String>>;

pub trait ContextSource: Send + Sync {
    /// The whole object, or `None` if it does not exist.
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>>;

    /// The JSON of the matching objects, masked, and joined by commas.
    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String>;

    /// The status of a SubjectAccessReview with this spec.
    fn can_i(&self, spec: Value) -> Answer<'_, Value>;

    /// The JSON of an object, masked, if it is in files. Those never change during a review.
    fn read_file(&self, _query: &Get) -> Option<Arc<str>> {
        None
    }

    /// See [`ListMarks::prefer_gets`](slicegate_kit::context::ListMarks::prefer_gets).
    fn prefers_gets(&self) -> bool {
        false
    }

    /// Whether it reads a live cluster, with somebody's rights.
    fn is_cluster(&self) -> bool {
        false
    }

    /// As [`Self::can_i`], where an answer from a few seconds ago will do.
    fn can_i_cached(&self, spec: Value) -> Answer<'_, Value> {
        self.can_i(spec)
    }
}
