//! The value that a container will see for a variable.

use std::borrow::Cow;

use serde_json::Value;
use slicegate_kit::object::{annotation, items, label};
use slicegate_tpu::env;

use super::meta::text;

/// A value with more `$(NAME)`s than this is not worked out.
const MAX_REFERENCES: usize = 8;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Variable<'a> {
    Absent,
    /// Only the running pod can read it, as from a Secret.
    Hidden,
    Text(Cow<'a, str>),
}

impl<'a> Variable<'a> {
    pub fn read(pod: &'a Value, container: &'a Value, name: &str) -> Self {
        let list = items(&container["env"]);
        let Some((index, entry)) = env::find(list, name) else { return Self::Absent };
        match plain(pod, entry) {
            None => Self::Hidden,
            Some("") => Self::Absent,
            Some(value) if !value.contains("$(") => Self::Text(value.into()),
            Some(value) => {
                expand(pod, &list[..index], value).map_or(Self::Hidden, |it| Self::Text(it.into()))
            }
        }
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// The names in the value's `$(NAME)`s.
pub(crate) fn references(value: &str) -> impl Iterator<Item = &str> {
    value.split("$(").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0))
}

fn expand(pod: &Value, earlier: &[Value], value: &str) -> Option<String> {
    let mut parts = value.split("$(");
    let mut expanded = parts.next()?.to_owned();
    for part in parts.by_ref().take(MAX_REFERENCES) {
        let (name, rest) = part.split_once(')')?;
        expanded += plain(pod, env::find(earlier, name)?.1).filter(|it| !it.contains("$("))?;
        expanded += rest;
    }
    parts.next().is_none().then_some(expanded)
}

/// A literal value, or one from the pod's own metadata.
fn plain<'a>(pod: &'a Value, entry: &'a Value) -> Option<&'a str> {
    if entry["valueFrom"].is_null() {
        return Some(text(&entry["value"]));
    }
    let field = entry["valueFrom"]["fieldRef"]["fieldPath"].as_str()?.strip_prefix("metadata.")?;
    match field.strip_suffix("']").and_then(|field| field.split_once("['")) {
        Some(("labels", key)) => label(pod, key),
        Some(("annotations", key)) => annotation(pod, key),
        _ => pod["metadata"][field].as_str(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_comes_from_the_pods_metadata_and_from_earlier_variables() {
        let pod = json!({"metadata": {"labels": {"a.io/b": "3"}}});
        let container = json!({"env": [
            {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['a.io/b']"}}},
            {"name": "B", "value": "host-$(A):1"},
            {"name": "C", "value": "$(D)"},
            {"name": "D", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}},
        ]});
        let read = |name| Variable::read(&pod, &container, name);
        assert_eq!(read("B"), Variable::Text("host-3:1".into()));
        assert_eq!([read("C"), read("D")], [Variable::Hidden, Variable::Hidden]);
        assert_eq!(read("E"), Variable::Absent);
    }
}
