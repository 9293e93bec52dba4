use std::sync::Arc;

use serde::de::DeserializeSeed;
use serde_json::{Value, json};
use slicegate_kit::context::{Get, List};
use slicegate_kit::mask::Mask;
use slicegate_kit::selector::{Selector, SelectorError};

use super::{ResourceKind, View};

const NAME_MASK: &str = "metadata.name";

/// A module's list call, parsed.
#[derive(Debug)]
pub struct ListQuery {
    pub call: List,
    /// Holds all that the call can match.
    pub view: Arc<View>,
    pub labels: Selector,
    pub fields: Selector,
    pub mask: Mask,
}

impl ListQuery {
    /// `views` are those that the policy declares.
    pub fn new(call: List, views: &[Arc<View>]) -> Result<Self, SelectorError> {
        let kind = ResourceKind::new(&call.api_version, &call.kind);
        let labels = Selector::labels(call.label_selector.as_deref().unwrap_or_default())?;
        let fields = Selector::fields(call.field_selector.as_deref().unwrap_or_default())?;
        let declared =
            views.iter().find(|view| fields == *view.fields() && view.covers(&kind, &labels));
        Ok(Self {
            view: declared.cloned().unwrap_or_else(|| Arc::new(View::of_all(kind))),
            mask: Mask::from_field_masks(call.field_masks.as_deref().unwrap_or_default()),
            call,
            labels,
            fields,
        })
    }

    /// A run shows only its first object's name, so a call that needs names says so in its masks.
    pub(super) fn takes_runs(&self) -> bool {
        self.view.keeps_runs_whole(&self.labels)
            && !self.call.field_masks.iter().flatten().any(|mask| mask == NAME_MASK)
    }

    /// The same query, with one item for each object.
    pub fn without_runs(&self) -> Self {
        let mut call = self.call.clone();
        call.field_masks.get_or_insert_default().push(NAME_MASK.into());
        let Self { view, labels, fields, mask, .. } = self;
        Self {
            call,
            view: view.clone(),
            labels: labels.clone(),
            fields: fields.clone(),
            mask: mask.clone(),
        }
    }

    /// The whole answer, around the JSON of its items and the [marks](slicegate_kit::context::ListMarks).
    pub fn reply(&self, items: &str, prefer_gets: bool) -> String {
        let List { api_version, kind, disable_cache, .. } = &self.call;
        let (api_version, kind) = (json!(api_version), json!(format!("{kind}List")));
        let mark = match (disable_cache, prefer_gets) {
            (true, _) => r#""uncached":true,"#,
            (false, true) => r#""preferGets":true,"#,
            (false, false) => "",
        };
        let head = format!(
            r#"{{"apiVersion":{api_version},"kind":{kind},"metadata":{{}},{mark}"items":["#
        );
        [&head, items, "]}"].concat()
    }

    /// What is kept of each item. A declared view already says what the policy reads.
    pub fn item_mask(&self) -> &Mask {
        if self.view.is_whole() { &self.mask } else { &self.view.keep }
    }
}

/// What a get's masks keep of an object's JSON.
pub fn masked(json: &str, query: &Get) -> serde_json::Result<String> {
    let Some(masks) = &query.field_masks else { return Ok(json.into()) };
    let mut json = serde_json::Deserializer::from_str(json);
    serde_json::to_string(&Mask::from_field_masks(masks).deserialize(&mut json)?)
}

/// Drops the bulky bookkeeping that Kubewarden drops from listed objects.
pub fn drop_bookkeeping(object: &mut Value) {
    let mut remove = |parent, key: &str| {
        let map = object.pointer_mut(parent).and_then(Value::as_object_mut);
        map.into_iter().for_each(|map| map.retain(|own, _| own != key));
    };
    remove("/metadata", "managedFields");
    remove("/metadata/annotations", "kubectl.kubernetes.io/last-applied-configuration");
}
