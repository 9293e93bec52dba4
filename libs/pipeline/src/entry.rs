//! What is reported of one object.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use slicegate_kit::{Code, FieldPath, Finding, Severity};
use slicegate_manifests::Manifest;
use slicegate_workloads::Expected;

use crate::judgement::Judgement;

/// A finding, and the field of a manifest that it goes back to.
#[derive(Clone, Debug)]
pub struct Located {
    /// `None` if it comes from reading or planning.
    pub policy: Option<Arc<str>>,
    pub finding: Finding,
    pub source: FieldPath,
    /// How many planned objects have it; 0 if it is about the manifest's own object.
    pub found_in: u64,
    /// A sentence that names those objects.
    pub remark: Option<String>,
}

impl Located {
    pub fn new(policy: Option<Arc<str>>, finding: Finding, source: FieldPath) -> Self {
        Self { policy, finding, source, found_in: 0, remark: None }
    }

    /// The findings on an object of the input.
    pub fn all_of(judgement: &Judgement) -> Vec<Self> {
        let locate = |(policy, finding): (&Arc<str>, &Finding)| {
            let source = judgement.root.join(finding.path.pointer());
            Self::new(Some(policy.clone()), finding.clone(), source)
        };
        let gap = judgement.gap.iter().map(|gap| Self::new(None, gap.clone(), gap.path.clone()));
        judgement.findings().map(locate).chain(gap).collect()
    }
}

/// An entry of `-o json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    source: &'a str,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    allowed: bool,
    message: Option<String>,
    warnings: Vec<String>,
    checked_by: Vec<&'a str>,
    findings: Vec<EntryFinding<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<&'a Expected>,
    object: &'a Value,
}

#[derive(Serialize)]
struct EntryFinding<'a> {
    code: Option<&'a Code>,
    severity: Severity,
    policy: Option<&'a str>,
    path: String,
    line: usize,
    problem: &'a str,
    fix: Option<&'a str>,
}

impl<'a> Entry<'a> {
    /// `judgement` is on the manifest's object, or on one that was planned from it.
    pub fn new(manifest: &'a Manifest, judgement: &'a Judgement, findings: &'a [Located]) -> Self {
        let told = findings.iter().filter(|each| each.finding.severity != Severity::Note);
        let findings = told.map(|Located { policy, finding, source, .. }| EntryFinding {
            code: finding.code.as_ref(),
            severity: finding.severity,
            policy: policy.as_deref(),
            path: if finding.path.pointer().is_empty() {
                "".into()
            } else {
                finding.path.to_string()
            },
            line: manifest.locate(source).start.line,
            problem: &finding.problem,
            fix: finding.fix.as_deref(),
        });
        Self {
            source: manifest.source().name(),
            kind: judgement.kind(),
            namespace: judgement.namespace(),
            name: judgement.name(),
            allowed: judgement.outcome.allowed(),
            message: judgement.outcome.message(),
            warnings: [
                judgement.outcome.warnings(),
                Vec::from_iter(judgement.gap.as_ref().map(Finding::text)),
            ]
            .concat(),
            checked_by: judgement.checked_by().collect(),
            findings: findings.collect(),
            expected: None,
            object: judgement.object(),
        }
    }

    #[must_use]
    pub fn expecting(self, expected: Option<&'a Expected>) -> Self {
        Self { expected, ..self }
    }
}
