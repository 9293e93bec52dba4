use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Context, ContextError, Get, List, Listing};
use crate::mask::Mask;
use crate::selector::Selector;

/// A cluster held in memory, for unit tests and the playground. It is never stale.
#[derive(Clone, Debug, Default)]
pub struct MemoryContext {
    pub objects: Vec<Value>,
    /// Replies to [`Context::image_config`], by image.
    pub images: BTreeMap<String, Value>,
    /// Kinds that may not be read.
    pub refused_kinds: Vec<String>,
}

impl MemoryContext {
    pub fn new(objects: impl IntoIterator<Item = Value>) -> Self {
        Self { objects: objects.into_iter().collect(), ..Self::default() }
    }

    fn of_kind(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Result<impl Iterator<Item = &Value>, ContextError> {
        if self.refused_kinds.iter().any(|refused| refused == kind) {
            return Err(ContextError::Refused(format!(
                "Policy has not been granted access to Kubernetes {api_version}/{kind} resources"
            )));
        }
        Ok(self.objects.iter().filter(move |object| {
            let own = object["metadata"]["namespace"].as_str().unwrap_or("default");
            object["apiVersion"] == api_version
                && object["kind"] == kind
                && namespace.is_none_or(|namespace| namespace == own)
        }))
    }
}

fn masked(object: &Value, masks: Option<&[String]>) -> Value {
    let mut object = object.clone();
    Mask::from_field_masks(masks.unwrap_or_default()).prune(&mut object);
    object
}

impl Context for MemoryContext {
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError> {
        let mut objects =
            self.of_kind(&query.api_version, &query.kind, query.namespace.as_deref())?;
        let found = objects.find(|object| object["metadata"]["name"] == query.name);
        Ok(found.map(|object| masked(object, query.field_masks.as_deref())))
    }

    fn list(&self, query: &List) -> Result<Listing, ContextError> {
        let text = |selector: &Option<String>| selector.clone().unwrap_or_default();
        let labels =
            Selector::labels(&text(&query.label_selector)).map_err(ContextError::failed)?;
        let fields =
            Selector::fields(&text(&query.field_selector)).map_err(ContextError::failed)?;
        let items: Vec<Value> = self
            .of_kind(&query.api_version, &query.kind, query.namespace.as_deref())?
            .filter(|object| labels.matches_labels(object) && fields.matches_fields(object))
            .map(|object| masked(object, query.field_masks.as_deref()))
            .collect();
        Ok(Listing(json!({"items": items, "uncached": query.disable_cache}).to_string()))
    }

    fn image_config(&self, image: &str) -> Result<Value, ContextError> {
        let config = self.images.get(image).cloned();
        config.ok_or_else(|| {
            ContextError::Failed(format!("no registry can be asked for {image:?} here"))
        })
    }

    fn lists_uncached(&self) -> bool {
        true
    }
}
