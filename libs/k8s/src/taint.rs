use std::fmt;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

impl Taint {
    pub fn new(key: &str, value: &str, effect: &str) -> Self {
        Self { key: key.into(), value: value.into(), effect: effect.into() }
    }

    /// One of a node's `spec.taints`.
    pub fn read(taint: &Value) -> Self {
        Self::new(text(taint, "key"), text(taint, "value"), text(taint, "effect"))
    }

    /// Whether it keeps pods off, and is no mere preference.
    pub fn repels(&self) -> bool {
        self.effect != "PreferNoSchedule"
    }

    /// `tolerations` are the items of a pod's `spec.tolerations`.
    pub fn is_tolerated_by(&self, tolerations: &[Value]) -> bool {
        tolerations.iter().any(|toleration| {
            let (key, effect) = (text(toleration, "key"), text(toleration, "effect"));
            let takes_it = match text(toleration, "operator") {
                "Exists" => key.is_empty() || key == self.key,
                "" | "Equal" => key == self.key && text(toleration, "value") == self.value,
                _ => false,
            };
            takes_it && (effect.is_empty() || effect == self.effect)
        })
    }
}

fn text<'a>(map: &'a Value, key: &str) -> &'a str {
    map[key].as_str().unwrap_or_default()
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

#[test]
fn a_toleration_must_fit_the_key_the_value_and_the_effect() {
    use serde_json::json;

    let taint = Taint::new("spot", "true", "NoSchedule");
    for (toleration, is_tolerated) in [
        (json!({"operator": "Exists"}), true),
        (json!({"key": "spot", "operator": "Exists", "effect": "NoSchedule"}), true),
        (json!({"key": "spot", "value": "true"}), true),
        (json!({"key": "spot"}), false),
        (json!({"value": "true"}), false),
        (json!({"key": "other", "operator": "Exists"}), false),
        (json!({"operator": "Exists", "effect": "NoExecute"}), false),
    ] {
        assert_eq!(
            taint.is_tolerated_by(std::slice::from_ref(&toleration)),
            is_tolerated,
            "{toleration}"
        );
    }
}
