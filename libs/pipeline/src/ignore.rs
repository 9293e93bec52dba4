//! Codes that the user does not want to hear of.

use std::sync::Arc;

use serde_json::Value;
use slicegate_k8s::WebhookRule;
use slicegate_kit::{Code, Decision, FieldPath, Finding, ignore};

use crate::evaluator::Evaluator;
use crate::request::AdmissionRequest;
use crate::verdict::Verdict;

const UNKNOWN_CODE: Code = Code::new("unknown-code");

#[derive(Clone, Debug, Default)]
pub struct IgnoredCodes(Arc<[String]>);

/// A policy that gives no findings of those codes. An ignored error denies nothing, so the
/// policies after it still run.
pub struct Ignoring<E> {
    pub policy: E,
    pub codes: IgnoredCodes,
}

impl IgnoredCodes {
    pub fn new(codes: &[String]) -> Self {
        Self(codes.into())
    }

    pub fn cover(&self, finding: &Finding) -> bool {
        finding.code.as_ref().is_some_and(|code| self.0.iter().any(|each| code.is_named_by(each)))
    }

    /// A policy that failed has checked nothing, so that cannot be ignored. A note has to stay for
    /// `checkedBy`.
    fn filter(&self, mut verdict: Verdict) -> Verdict {
        let is_dropped = |each: &Finding| self.cover(each) && !crate::verdict::is_skip(each);
        if verdict.failed || !verdict.findings.iter().any(is_dropped) {
            return verdict;
        }
        verdict.findings.retain(|finding| !is_dropped(finding));
        let rest = Decision::allow().with_findings(verdict.findings.clone());
        Verdict { denial: rest.message(), warnings: rest.warnings(), ..verdict }
    }
}

impl<E: Evaluator> Evaluator for Ignoring<E> {
    fn rules(&self) -> &[WebhookRule] {
        self.policy.rules()
    }

    fn mutates(&self) -> bool {
        self.policy.mutates()
    }

    fn evaluate(&self, request: &AdmissionRequest) -> impl Future<Output = Verdict> + Send {
        let (verdict, codes) = (self.policy.evaluate(request), &self.codes);
        async move { codes.filter(verdict.await) }
    }
}

/// Warnings of the names in the object's annotation that are no codes.
pub(crate) fn unknown_codes(object: &Value) -> impl Iterator<Item = Finding> {
    let unknown = ignore::codes(object).filter(|code| slicegate_codes::check(code).is_err());
    unknown.take(10).map(|code| {
        let path = FieldPath::new("/metadata/annotations").key(ignore::ANNOTATION);
        UNKNOWN_CODE
            .warning(&path, format!("{path} names {code:?}, which is no code and waives nothing."))
            .with_fix(format!("Did you mean {}?", slicegate_codes::nearest(code)))
    })
}
