use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::mask::Mask;
use slicegate_kit::selector::Selector;

use crate::engine::{Metadata, ResourceKind, VIEWS_ANNOTATION};

/// The objects of one kind that a policy lists, and the fields that it reads of them. The host
/// watches and stores no more than this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub kind: ResourceKind,
    pub selector_text: String,
    pub selector: Selector,
    pub keep: Mask,
    /// If there are any, an item is the list of these fields' values, which is quicker to parse.
    columns: Vec<FieldPath>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Declared {
    api_version: String,
    kind: String,
    #[serde(default)]
    label_selector: String,
    #[serde(default)]
    keep: Vec<FieldPath>,
    #[serde(default)]
    rows: bool,
}

impl View {
    /// Every object of the kind, whole.
    pub fn of_all(kind: ResourceKind) -> Self {
        Self {
            kind,
            selector_text: String::new(),
            selector: Selector::default(),
            keep: Mask::default(),
            columns: Vec::new(),
        }
    }

    pub fn declared_in(metadata: &Metadata) -> Result<Vec<Arc<Self>>> {
        let Some(json) = metadata.annotations.get(VIEWS_ANNOTATION) else { return Ok(Vec::new()) };
        let read = || -> Result<_> {
            serde_json::from_str::<Vec<Declared>>(json)?.into_iter().map(Self::new).collect()
        };
        read().with_context(|| format!("annotation {VIEWS_ANNOTATION} is not valid"))
    }

    fn new(declared: Declared) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            kind: ResourceKind { api_version: declared.api_version, kind: declared.kind },
            selector: Selector::labels(&declared.label_selector).map_err(|error| anyhow!(error))?,
            selector_text: declared.label_selector,
            keep: Mask::from_paths(&declared.keep),
            columns: if declared.rows { declared.keep } else { Vec::new() },
        }))
    }

    /// Whether the view holds all that a list by these labels can match, and the labels too.
    pub fn covers(&self, kind: &ResourceKind, labels: &Selector) -> bool {
        let is_kept = |key| self.keep.keeps(&FieldPath::new("/metadata/labels").key(key));
        self.kind == *kind
            && labels.implies(&self.selector)
            && labels.requirements.iter().all(|requirement| is_kept(&requirement.key))
    }

    pub fn is_whole(&self) -> bool {
        self.keep == Mask::default()
    }

    /// A pruned object as the item of a list.
    pub fn item(&self, object: &Value) -> String {
        if self.columns.is_empty() {
            return object.to_string();
        }
        let cell = |path: &FieldPath| pick(object, &path.segments().collect::<Vec<_>>());
        self.columns.iter().map(cell).collect::<Value>().to_string()
    }

    /// What an [`Self::item`] has at a JSON Pointer of its object.
    pub fn field<'a>(&self, item: &'a Value, pointer: &str) -> Option<&'a Value> {
        match self.columns.iter().position(|column| column.pointer() == pointer) {
            Some(column) => item.get(column),
            None => item.pointer(pointer),
        }
    }
}

/// As in a mask, a path passes through lists.
fn pick(value: &Value, path: &[Cow<str>]) -> Value {
    match (value, path) {
        (_, []) => value.clone(),
        (Value::Array(items), _) => items.iter().map(|item| pick(item, path)).collect(),
        (_, [key, rest @ ..]) => pick(&value[key.as_ref()], rest),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_row_has_each_kept_field_in_order_and_null_for_an_absent_one() {
        let keep = ["/spec/a~1b", "/metadata/owners/uid", "/status/phase", "/metadata/name"];
        let object =
            json!({"metadata": {"name": "n", "owners": [{"uid": "1"}, {}]}, "spec": {"a/b": 2}});
        for (rows, expected) in
            [(true, json!([2, ["1", null], null, "n"])), (false, object.clone())]
        {
            let declared = json!({"apiVersion": "v1", "kind": "Pod", "keep": keep, "rows": rows});
            let view = View::new(serde_json::from_value(declared).unwrap()).unwrap();
            assert_eq!(view.item(&object), expected.to_string());
            assert_eq!(view.field(&expected, "/metadata/name").unwrap(), "n");
        }
    }
}
