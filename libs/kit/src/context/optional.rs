use serde_json::Value;

use super::{Context, ContextError, Get, List, Listing, Right};
use crate::UserInfo;

/// A context in which every get is [optional](Get::optional), for a policy that never denies for a
/// read that failed.
pub struct Optional<'a>(pub &'a dyn Context);

impl Context for Optional<'_> {
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError> {
        self.0.get(&query.clone().optional())
    }

    fn list(&self, query: &List) -> Result<Listing, ContextError> {
        self.0.list(query)
    }

    fn image_config(&self, image: &str) -> Result<Value, ContextError> {
        self.0.image_config(image)
    }

    fn can_i(&self, user: &UserInfo, right: &Right) -> Result<bool, ContextError> {
        self.0.can_i(user, right)
    }

    fn lists_uncached(&self) -> bool {
        self.0.lists_uncached()
    }
}
