use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slicegate_kit::FieldPath;
use slicegate_kit::mask::Mask;
use slicegate_kit::object::label;
use slicegate_kit::selector::Selector;

use super::runs::RunPosition;

/// The annotation in which a module declares what it lists, as JSON.
pub const VIEWS_ANNOTATION: &str = "io.slicegate.views";

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ResourceKind {
    pub api_version: String,
    pub kind: String,
}

impl ResourceKind {
    pub fn new(api_version: &str, kind: &str) -> Self {
        Self { api_version: api_version.into(), kind: kind.into() }
    }
}

impl std::fmt::Display for ResourceKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.api_version, self.kind)
    }
}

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
    fields: Selector,
    runs: Option<RunRule>,
}

/// When rows make a run: they are equal but for the ignored fields, and from one to the next the
/// number that ends each counter label goes up by one.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
struct RunRule {
    counters: Vec<String>,
    /// An object without this label is in no run.
    requires: String,
    ignore: Vec<FieldPath>,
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
    #[serde(default)]
    field_selector: String,
    runs: Option<RunRule>,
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
            fields: Selector::default(),
            runs: None,
        }
    }

    /// Those in the annotations of a policy's metadata.
    pub fn declared_in(annotations: &BTreeMap<String, String>) -> Result<Vec<Arc<Self>>> {
        let Some(json) = annotations.get(VIEWS_ANNOTATION) else { return Ok(Vec::new()) };
        Self::parse(json).with_context(|| format!("annotation {VIEWS_ANNOTATION} is not valid"))
    }

    pub fn parse(json: &str) -> Result<Vec<Arc<Self>>> {
        serde_json::from_str::<Vec<Declared>>(json)?.into_iter().map(Self::new).collect()
    }

    fn new(declared: Declared) -> Result<Arc<Self>> {
        let fields = Selector::fields(&declared.field_selector)?;
        let has_rows = declared.rows && !declared.keep.is_empty();
        ensure!(has_rows || declared.runs.is_none(), "a view with runs needs rows and keep");
        let mut keep = declared.keep.clone();
        if !keep.is_empty() {
            let path =
                |key: &str| key.split('.').fold(FieldPath::default(), |path, key| path.key(key));
            keep.extend(fields.requirements.iter().map(|each| path(&each.key)));
        }
        Ok(Arc::new(Self {
            kind: ResourceKind { api_version: declared.api_version, kind: declared.kind },
            selector: Selector::labels(&declared.label_selector)?,
            selector_text: declared.label_selector,
            keep: Mask::from_paths(&keep),
            columns: if declared.rows { declared.keep } else { Vec::new() },
            fields,
            runs: declared.runs,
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

    /// The view holds only objects that match this, and serves only lists that ask for just that.
    pub(super) fn fields(&self) -> &Selector {
        &self.fields
    }

    pub(super) fn has_runs(&self) -> bool {
        self.runs.is_some()
    }

    /// Whether these labels match all objects of a run, or none.
    pub(super) fn keeps_runs_whole(&self, labels: &Selector) -> bool {
        self.runs.as_ref().is_some_and(|rule| {
            labels.requirements.iter().all(|each| {
                let path = FieldPath::new("/metadata/labels").key(&each.key);
                !rule.counters.contains(&each.key) && !rule.ignore.contains(&path)
            })
        })
    }

    pub(super) fn position(&self, object: &Value) -> Option<RunPosition> {
        let rule = self.runs.as_ref()?;
        label(object, &rule.requires)?;
        let (_, number) = split_number(label(object, rule.counters.first()?)?)?;
        let mut series = String::new();
        for column in self.columns.iter().filter(|column| !rule.ignore.contains(column)) {
            let keys: Vec<_> = column.segments().collect();
            let is_counter = matches!(&keys[..], [_, labels, key]
                if labels == "labels" && rule.counters.iter().any(|counter| counter == key));
            let cell = match pick(object, &keys) {
                Value::String(text) if is_counter => {
                    let (stem, own) = split_number(&text)?;
                    json!([stem, i64::from(own) - i64::from(number)])
                }
                cell => cell,
            };
            write!(series, "{cell},").ok()?;
        }
        Some(RunPosition { series: series.into(), number })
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

fn split_number(text: &str) -> Option<(&str, u32)> {
    let stem = text.trim_end_matches(|character: char| character.is_ascii_digit());
    Some((stem, text[stem.len()..].parse().ok()?))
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
