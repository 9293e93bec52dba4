use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use slicegate_kit::names::is_label_value;

use crate::patterns;

/// The settings of the tpu-limits policy.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The first rule that matches a workload's namespace applies. With `[]`, there is no limit.
    #[cfg_attr(test, schemars(with = "Vec<Rule>", required))]
    pub rules: Option<Vec<Rule>>,
    /// More users who count as controllers, in which `*` is any text. What a controller makes for a
    /// workload from before a rule is admitted.
    #[serde(default)]
    pub controllers: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    /// Stands for the rule in denials, beside its place in the list.
    pub name: Option<String>,
    /// Names, in which `*` is any text and `?` any character. Without it, every namespace.
    #[serde(deserialize_with = "given")]
    pub namespaces: Option<Vec<String>>,
    /// The values of `cloud.google.com/gke-tpu-accelerator` that are allowed. Without it, any.
    #[serde(deserialize_with = "given")]
    pub accelerators: Option<Vec<String>>,
    /// The most chips in one workload, at its largest. Without it, any number.
    #[serde(deserialize_with = "chips")]
    pub max_chips: Option<u64>,
    /// The kinds of capacity that are allowed. Without it, any.
    #[serde(deserialize_with = "given")]
    pub capacity: Option<Vec<Capacity>>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum Capacity {
    Spot,
    OnDemand,
    Reservation,
    FlexStart,
}

/// A key with nothing after it is a slip, and must not lift the limit.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(yaml: D) -> Result<Option<T>, D::Error> {
    let empty =
        || D::Error::custom("a list of a rule has no value; fill it in, or leave its key out");
    Option::deserialize(yaml)?.map(Some).ok_or_else(empty)
}

fn chips<'de, D: Deserializer<'de>>(yaml: D) -> Result<Option<u64>, D::Error> {
    let value = Value::deserialize(yaml)?;
    let wrong = || {
        D::Error::custom(format!("maxChips is {value}, but must be a whole number without quotes"))
    };
    value.as_u64().map(Some).ok_or_else(wrong)
}

impl Settings {
    pub fn rules(&self) -> &[Rule] {
        self.rules.as_deref().unwrap_or_default()
    }

    /// The rule for the namespace, and what messages call it.
    pub fn rule_for(&self, namespace: &str) -> Option<(&Rule, String)> {
        let (index, rule) =
            self.rules().iter().enumerate().find(|(_, rule)| rule.matches(namespace))?;
        let name = rule.name.as_ref().map(|name| format!("{name:?}, ")).unwrap_or_default();
        let scope = match &rule.namespaces {
            Some(patterns) => format!("namespaces {}", patterns.join(", ")),
            None => "all namespaces".into(),
        };
        Some((rule, format!("rules[{index}] of tpu-limits ({name}for {scope})")))
    }
}

impl Rule {
    fn matches(&self, namespace: &str) -> bool {
        self.patterns().iter().any(|pattern| patterns::matches(pattern, namespace))
    }

    fn patterns(&self) -> Vec<&str> {
        self.namespaces.as_ref().map_or(vec!["*"], |all| all.iter().map(String::as_str).collect())
    }

    /// A rule that matches nothing would lift the limit in silence.
    fn check(&self) -> Result<(), String> {
        let is_pattern = |text: &str| {
            let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'*' | b'?');
            !text.is_empty() && text.bytes().all(is_allowed) && !text.contains("**")
        };
        if self.namespaces.as_ref().is_some_and(Vec::is_empty) {
            return Err("namespaces is empty; leave it out to mean every namespace".into());
        }
        if let Some(text) = self.namespaces.iter().flatten().find(|text| !is_pattern(text)) {
            return Err(format!(
                "namespaces has {text:?}, which no namespace can match; use lower-case letters, \
                 digits, '-', '*' and '?', as in dev-*"
            ));
        }
        let mut accelerators = self.accelerators.iter().flatten();
        match accelerators.find(|name| !(name.starts_with("tpu") && is_label_value(name))) {
            Some(name) => Err(format!(
                "accelerators has {name:?}; write the whole value of the node label, such as tpu-v6e-slice"
            )),
            None => Ok(()),
        }
    }
}

impl slicegate_kit::Settings for Settings {
    fn check(&self) -> Result<(), String> {
        let rules = self.rules.as_ref().ok_or(
            "it has no rules, and would check nothing; list them under `rules`, or write `rules: []`",
        )?;
        let mut earlier = Vec::new();
        for (index, rule) in rules.iter().enumerate() {
            rule.check().map_err(|why| format!("rules[{index}].{why}"))?;
            if rule.patterns().iter().all(|pattern| patterns::is_covered(pattern, &earlier)) {
                return Err(format!(
                    "rules[{index}] never applies, as earlier rules match all its namespaces and \
                     the first match wins; move it before them, or remove it"
                ));
            }
            earlier.extend(rule.patterns());
        }
        Ok(())
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Spot => "spot",
            Self::OnDemand => "on-demand",
            Self::Reservation => "reservation",
            Self::FlexStart => "flex-start",
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_file_is_current() {
        let folder = env!("CARGO_MANIFEST_DIR");
        slicegate_kit::testing::assert_schema_is_current::<super::Settings>(folder);
    }
}
