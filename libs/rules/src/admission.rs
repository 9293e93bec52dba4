//! Rulings into a policy's answer.

use serde_json::Value;
use slicegate_kit::{Decision, Operation, Request, ignore};

use crate::rulings::Rulings;
use crate::subject::Surroundings;

/// An update is denied only for a fault that it brings, and the object's annotation can waive any.
/// `skipped` says why an object with no chips and no finding was not looked at.
pub fn decide(
    request: &Request,
    around: Surroundings,
    skipped: &str,
    check: impl Fn(&Value, &Surroundings) -> Rulings,
) -> Decision {
    let old = (request.operation == Operation::Update).then_some(&request.old_object);
    let around = Surroundings { old, ..around };
    let mut rulings = check(&request.object, &around);
    if let Some(old) = old.filter(|_| rulings.denies()) {
        rulings.forgive(&check(old, &around));
    }
    let has_chips = rulings.has_chips;
    let findings = rulings.into_vec().into_iter().map(|ruling| ruling.finding);
    let decision = Decision::allow().with_findings(findings);
    if !has_chips && decision.findings.is_empty() {
        return Decision::skip(skipped);
    }
    ignore::apply(&request.object, decision)
}
