//! The annotation with which a workload waives findings.

use serde_json::Value;

use crate::object::annotation;
use crate::{Decision, Finding, Severity};

/// Its value is codes, with commas between them.
pub const ANNOTATION: &str = "slicegate.io/ignore";

/// The codes that the object's annotation names.
pub fn codes(object: &Value) -> impl Iterator<Item = &str> {
    let codes = annotation(object, ANNOTATION).unwrap_or_default();
    codes.split(|next: char| next == ',' || next.is_whitespace()).filter(|code| !code.is_empty())
}

pub fn waives(object: &Value, finding: &Finding) -> bool {
    finding.code.as_ref().is_some_and(|code| codes(object).any(|name| code.is_named_by(name)))
}

/// Drops the warnings that the object's annotation names, and makes warnings of such errors.
///
/// It is for checks that only protect the workload's own author. A waived mutator would admit a
/// pod that hangs, and a limit is not its subject's to waive.
pub fn apply(object: &Value, mut decision: Decision) -> Decision {
    let is_named = |finding: &Finding| waives(object, finding);
    decision.findings.retain_mut(|finding| match finding.severity {
        Severity::Warning => !is_named(finding),
        Severity::Error if is_named(finding) => {
            finding.severity = Severity::Warning;
            finding.waived = true;
            // The author wants it so, and `slicegate fix` must not undo that.
            finding.mend = None;
            true
        }
        _ => true,
    });
    decision
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Code, FieldPath, Mend};

    #[test]
    fn named_warnings_go_and_named_errors_become_warnings() {
        let ([a, b, ab], path) = (["a", "b", "ab"].map(Code::new), FieldPath::default());
        let decision = Decision::allow().with_findings([
            a.error(&path, "waived").with_mend(Mend::set(&path, 1)),
            b.warning(&path, "silenced"),
            ab.clone().warning(&path, "still warns"),
            ab.error(&path, "still denies"),
        ]);
        assert_eq!(apply(&json!({}), decision.clone()), decision);

        let object = json!({"metadata": {"annotations": {ANNOTATION: " a, b,\n"}}});
        let decision = apply(&object, decision);
        assert_eq!(decision.warnings(), ["waived", "still warns"]);
        assert_eq!(decision.message().unwrap(), "still denies");
        assert_eq!(decision.findings[0].mend, None);
    }
}
