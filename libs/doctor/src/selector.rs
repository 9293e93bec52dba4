//! Label selectors, as objects hold them.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube_core::{Expression, Selector, SelectorExt};
use serde::Deserialize;
use serde_json::Value;

pub(crate) type Labels = BTreeMap<String, String>;

/// The entries of a map that are text.
pub(crate) fn labels(map: &Value) -> Labels {
    let entries = map.as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into()))).collect()
}

/// An absent selector matches all, and one that the API server would refuse matches nothing.
pub(crate) fn matches(selector: &Value, labels: &Labels) -> bool {
    parse(selector).is_some_and(|selector| selector.matches(labels))
}

/// Whether the demands on the keys of `known` are met. Those on other keys count as met.
pub(crate) fn may_match(selector: &Value, known: &Labels) -> bool {
    parse(selector).is_some_and(|selector| {
        selector.into_iter().all(|each| !known.contains_key(key(&each)) || each.matches(known))
    })
}

fn parse(selector: &Value) -> Option<Selector> {
    Option::<LabelSelector>::deserialize(selector).ok()?.unwrap_or_default().try_into().ok()
}

fn key(expression: &Expression) -> &str {
    use Expression::{DoesNotExist, Equal, Exists, In, NotEqual, NotIn};
    let (In(key, _)
    | NotIn(key, _)
    | Equal(key, _)
    | NotEqual(key, _)
    | Exists(key)
    | DoesNotExist(key)) = expression;
    key
}
