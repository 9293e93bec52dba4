//! The snapshot as the rules' context.

use serde_json::Value;
use slicegate_kit::Context;
use slicegate_kit::context::{ContextError, Get, List, Listing};

use super::Snapshot;

impl Context for Snapshot {
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError> {
        Ok(self
            .get(&query.kind, query.namespace.as_deref().unwrap_or_default(), &query.name)
            .cloned())
    }

    fn list(&self, _: &List) -> Result<Listing, ContextError> {
        Err(ContextError::failed("doctor has listed all that it needs"))
    }

    fn image_config(&self, _: &str) -> Result<Value, ContextError> {
        Err(ContextError::failed("doctor asks no registry"))
    }

    fn lists_uncached(&self) -> bool {
        false
    }
}
