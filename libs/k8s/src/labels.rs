//! Labels, and the selectors that objects hold: `matchLabels` and `matchExpressions`.

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::object::items;
use slicegate_kit::selector::{Requirement, Selector, Test};

pub type Labels = BTreeMap<String, String>;

/// The entries of a map that are text.
pub fn labels(map: &Value) -> Labels {
    let entries = map.as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into()))).collect()
}

/// One of `matchExpressions` or `matchFields`. `None` if the API server would refuse it.
pub fn requirement(expression: &Value) -> Option<Requirement> {
    let values = items(&expression["values"]);
    let set = || values.iter().map(|value| value.as_str().map(String::from)).collect::<Option<_>>();
    let test = match (expression["operator"].as_str()?, values) {
        ("In", [_, ..]) => Test::In(set()?),
        ("NotIn", [_, ..]) => Test::NotIn(set()?),
        ("Exists", []) => Test::Exists,
        ("DoesNotExist", []) => Test::Absent,
        ("Gt", [bound]) => Test::GreaterThan(bound.as_str()?.parse().ok()?),
        ("Lt", [bound]) => Test::LessThan(bound.as_str()?.parse().ok()?),
        _ => return None,
    };
    Some(Requirement { key: expression["key"].as_str()?.into(), test })
}

/// A label selector. An absent one demands nothing. `None` if the API server would refuse it.
pub fn selector(selector: &Value) -> Option<Selector> {
    let equalities = selector["matchLabels"].as_object().into_iter().flatten();
    let equalities = equalities.map(|(key, value)| {
        Some(Requirement { key: key.clone(), test: Test::In([value.as_str()?.into()].into()) })
    });
    // Only nodes can be selected by a number.
    let is_on_text =
        |each: &Requirement| !matches!(each.test, Test::GreaterThan(_) | Test::LessThan(_));
    let expressions = items(&selector["matchExpressions"]).iter();
    let expressions = expressions.map(|each| requirement(each).filter(is_on_text));
    let requirements = equalities.chain(expressions).collect::<Option<_>>()?;
    (selector.is_object() || selector.is_null()).then_some(Selector { requirements })
}

/// An absent selector matches all, and one that the API server would refuse matches nothing.
pub fn matches(written: &Value, labels: &Labels) -> bool {
    selector(written).is_some_and(|it| it.matches(|key| labels.get(key).map(String::as_str)))
}

/// Whether the demands on the keys of `known` are met. Those on other keys count as met.
pub fn may_match(written: &Value, known: &Labels) -> bool {
    let may_pass =
        |each: &Requirement| known.get(&each.key).is_none_or(|own| each.test.passes(Some(own)));
    selector(written).is_some_and(|it| it.requirements.iter().all(may_pass))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn on(key: &str, operator: &str, values: &[&str]) -> Value {
        json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]})
    }

    #[test]
    fn a_selector_that_the_api_server_refuses_matches_nothing() {
        let own = labels(&json!({"a": "1"}));
        let right = [json!(null), json!({"matchLabels": {"a": "1"}}), on("b", "NotIn", &["1"])];
        for selector in right {
            assert!(matches(&selector, &own), "{selector}");
        }
        for selector in [
            json!("a"),
            json!({"matchLabels": {"a": 1}}),
            on("b", "NotIn", &[]),
            on("a", "Exists", &["1"]),
            on("a", "Gt", &["0"]),
            on("a", "in", &["1"]),
        ] {
            assert!(!matches(&selector, &own), "{selector}");
        }
    }

    #[test]
    fn a_demand_on_an_unknown_label_may_be_met() {
        let known = labels(&json!({"a": "1"}));
        assert!(may_match(&on("b", "Exists", &[]), &known));
        assert!(!may_match(&on("a", "In", &["2"]), &known));
    }
}
