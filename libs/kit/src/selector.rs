//! Label and field selectors, in the API server's text form.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use crate::names::{is_label_key, is_label_value};

/// Matches an object that meets every requirement. The empty selector matches all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    pub requirements: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub key: String,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    In(BTreeSet<String>),
    NotIn(BTreeSet<String>),
    Exists,
    Absent,
    GreaterThan(i64),
    LessThan(i64),
}

/// A term of a selector that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelectorError {
    term: String,
    what: &'static str,
}

impl fmt::Display for SelectorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not valid in a {} selector", self.term, self.what)
    }
}

impl std::error::Error for SelectorError {}

impl Test {
    pub fn passes(&self, value: Option<&str>) -> bool {
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Self::In(set) => value.is_some_and(|value| set.contains(value)),
            Self::NotIn(set) => value.is_none_or(|value| !set.contains(value)),
            Self::Exists => value.is_some(),
            Self::Absent => value.is_none(),
            Self::GreaterThan(bound) => number().is_some_and(|number| number > *bound),
            Self::LessThan(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

impl Selector {
    /// Parses a label selector such as `a=b,c notin (d,e),!f`.
    pub fn labels(text: &str) -> Result<Self, SelectorError> {
        Self::parse(text, "label", label_requirement)
    }

    /// Parses a field selector such as `metadata.name=a,status.phase!=Failed`.
    pub fn fields(text: &str) -> Result<Self, SelectorError> {
        Self::parse(text, "field", equality)
    }

    fn parse(
        text: &str,
        what: &'static str,
        requirement: fn(&str) -> Option<Requirement>,
    ) -> Result<Self, SelectorError> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let terms = text.split(|character| {
            in_set = character == '(' || (in_set && character != ')');
            character == ',' && !in_set
        });
        let requirements = terms
            .map(str::trim)
            .map(|term| requirement(term).ok_or_else(|| SelectorError { term: term.into(), what }));
        Ok(Self { requirements: requirements.collect::<Result<_, _>>()? })
    }

    /// Matches against the values that `lookup` gives for each key.
    pub fn matches<'a>(&self, lookup: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.requirements.iter().all(|each| each.test.passes(lookup(&each.key)))
    }

    pub fn matches_labels(&self, object: &Value) -> bool {
        self.matches(|key| crate::object::label(object, key))
    }

    /// Keys are dotted paths. An absent field has the value that the API server gives it, which for
    /// most is the empty string.
    pub fn matches_fields(&self, object: &Value) -> bool {
        self.requirements.iter().all(|each| each.test.passes(Some(&field(object, &each.key))))
    }

    /// Whether all that this selector matches is sure to match `wider` too.
    pub fn implies(&self, wider: &Self) -> bool {
        wider.requirements.iter().all(|wide| {
            let mut on_key = self.requirements.iter().filter(|narrow| narrow.key == wide.key);
            on_key.any(|narrow| match &narrow.test {
                Test::In(set) => set.iter().all(|value| wide.test.passes(Some(value))),
                test => *test == wide.test,
            })
        })
    }
}

/// A field as the API server spells it for selectors.
fn field(object: &Value, key: &str) -> String {
    let kind = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
    let (paths, absent): (&[&str], _) = match (kind, key) {
        (["v1", "Node"], "spec.unschedulable") | (["v1", "Pod"], "spec.hostNetwork") => {
            (&[key], "false")
        }
        (["v1", "ReplicationController"] | ["apps/v1", "ReplicaSet"], "status.replicas") => {
            (&[key], "0")
        }
        (["batch/v1", "Job"], "status.successful") => (&["status.succeeded"], "0"),
        (["v1", "Event"], "source") => (&["source.component", "reportingComponent"], ""),
        _ => (&[key], ""),
    };
    let mut values =
        paths.iter().map(|path| path.split('.').fold(object, |value, key| &value[key]));
    match values.find(|value| !value.is_null()) {
        None => absent.into(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    }
}

fn equality(term: &str) -> Option<Requirement> {
    let (key, value) = term.split_once('=')?;
    let only = |value: &str| BTreeSet::from([value.trim().to_owned()]);
    let (key, test) = match key.strip_suffix('!') {
        Some(key) => (key, Test::NotIn(only(value))),
        None => (key, Test::In(only(value.strip_prefix('=').unwrap_or(value)))),
    };
    Some(Requirement { key: key.trim().into(), test }).filter(|each| !each.key.is_empty())
}

fn label_requirement(term: &str) -> Option<Requirement> {
    let on = |key: &str, test| Requirement { key: key.trim().into(), test };
    let requirement = if let Some((head, values)) = term.split_once('(') {
        let set = values.strip_suffix(')')?.split(',').map(|value| value.trim().into()).collect();
        match head.trim_end().rsplit_once(' ')? {
            (key, "in") => on(key, Test::In(set)),
            (key, "notin") => on(key, Test::NotIn(set)),
            _ => return None,
        }
    } else if term.contains('=') {
        equality(term)?
    } else if let Some((key, bound)) = term.split_once('>') {
        on(key, Test::GreaterThan(bound.trim().parse().ok()?))
    } else if let Some((key, bound)) = term.split_once('<') {
        on(key, Test::LessThan(bound.trim().parse().ok()?))
    } else if let Some(key) = term.strip_prefix('!') {
        on(key, Test::Absent)
    } else {
        on(term, Test::Exists)
    };
    let values_are_valid = match &requirement.test {
        Test::In(set) | Test::NotIn(set) => set.iter().all(|value| is_label_value(value)),
        _ => true,
    };
    (values_are_valid && is_label_key(&requirement.key)).then_some(requirement)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_operator_matches_as_in_kubernetes() {
        let pod = json!({"metadata": {"labels": {"a": "b", "n": "3"}}});
        let matches = |text| Selector::labels(text).unwrap().matches_labels(&pod);
        for text in ["", "a=b", "a == b", "x!=y", "a in (c, b),n", "x notin (y),!x", "n>2,n<4"] {
            assert!(matches(text), "{text}");
        }
        for text in ["a=c", "a!=b", "a notin (b)", "x in (y)", "x", "!a", "n>3", "a>1", "a="] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn a_bad_term_is_named() {
        for text in ["a in b", "a in (b", "a=b c", "=b", "a>x", "a,"] {
            assert!(
                Selector::labels(text)
                    .unwrap_err()
                    .to_string()
                    .ends_with("not valid in a label selector")
            );
        }
    }

    #[test]
    fn an_absent_field_is_empty() {
        let selector = Selector::fields("spec.nodeName=,status.phase!=Failed").unwrap();
        assert!(selector.matches_fields(&json!({})));
        assert!(!selector.matches_fields(&json!({"status": {"phase": "Failed"}})));
    }

    #[test]
    fn an_absent_switch_or_count_of_a_built_in_kind_is_false_or_zero() {
        for (api_version, kind, text, is_built_in) in [
            ("v1", "Node", "spec.unschedulable=false", true),
            ("v1", "Pod", "spec.hostNetwork=false", true),
            ("apps/v1", "ReplicaSet", "status.replicas=0", true),
            ("batch/v1", "Job", "status.successful=0", true),
            ("example.com/v1", "Node", "spec.unschedulable=false", false),
        ] {
            let object = json!({"apiVersion": api_version, "kind": kind});
            assert_eq!(
                Selector::fields(text).unwrap().matches_fields(&object),
                is_built_in,
                "{text}"
            );
        }
    }

    #[test]
    fn a_value_implies_that_its_key_exists() {
        let implies = |a, b| Selector::labels(a).unwrap().implies(&Selector::labels(b).unwrap());
        assert!(implies("a=b,c=d", "a") && implies("a", "a") && implies("a", ""));
        assert!(!implies("a!=b", "a") && !implies("c=d", "a") && !implies("a", "a=b"));
    }
}
