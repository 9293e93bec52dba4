//! Compares what came of a case with what it expects.

use serde::Deserialize;
use serde_json::Value;
use slicegate_kit::{FieldPath, Severity};
use slicegate_pipeline::{Judgement, Located};

use super::case::SuiteCase;

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Expect {
    Admitted,
    Denied,
    NotChecked,
}

impl Expect {
    fn word(self) -> &'static str {
        match self {
            Self::Admitted => "admitted",
            Self::Denied => "denied",
            Self::NotChecked => "not-checked",
        }
    }
}

impl SuiteCase {
    /// The lines that tell a failure. There are none if the case passes.
    pub fn unmet(&self, judgement: &Judgement) -> Vec<String> {
        let mut findings = Located::all_of(judgement);
        findings.retain(|it| it.finding.severity != Severity::Note);
        let came: Vec<&str> =
            findings.iter().filter_map(|it| Some(it.finding.code.as_ref()?.as_str())).collect();
        let verdict = match (judgement.outcome.allowed(), judgement.is_checked()) {
            (false, _) => Expect::Denied,
            (true, true) => Expect::Admitted,
            (true, false) => Expect::NotChecked,
        };
        let mut unmet = Vec::new();
        // A crash denies too, but shows nothing of the rule.
        if let Some(crashed) = judgement.outcome.verdicts.iter().find(|verdict| verdict.failed) {
            unmet.push(format!(
                "expected {}, but the policy {} failed",
                self.expect.word(),
                crashed.policy
            ));
        } else if verdict != self.expect {
            unmet.push(format!("expected {}, got {}", self.expect.word(), verdict.word()));
        }
        if let Some(codes) = &self.codes
            && (codes.iter().any(|code| !came.contains(&code.as_str()))
                || codes.is_empty() && !findings.is_empty())
        {
            unmet.push(format!(
                "expected the codes [{}], got [{}]",
                codes.join(", "),
                came.join(", ")
            ));
        }
        if let Some(part) = &self.contains {
            unmet.extend(missing(part, judgement.object(), &FieldPath::default()));
        }
        if !unmet.is_empty() {
            unmet.extend(findings.iter().map(|Located { policy, finding, .. }| {
                let code =
                    finding.code.as_ref().map(|code| format!(" [{code}]")).unwrap_or_default();
                format!("{}: {}{code}", policy.as_deref().unwrap_or("input"), finding.text())
            }));
        }
        unmet
    }
}

/// A map may have more keys, and a list more items, in any order. Null stands for an absent field.
fn missing(part: &Value, whole: &Value, path: &FieldPath) -> Option<String> {
    match (part, whole) {
        (Value::Object(part), Value::Object(_)) => {
            part.iter().find_map(|(key, part)| missing(part, &whole[key], &path.key(key)))
        }
        (Value::Array(part), Value::Array(items)) => {
            let absent = part
                .iter()
                .find(|part| items.iter().all(|item| missing(part, item, path).is_some()))?;
            Some(format!("expected {path} to hold {absent}, got {whole}"))
        }
        _ => (part != whole).then(|| format!("expected {path} to be {part}, got {whole}")),
    }
}
