//! What is reported of one object.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use slicegate_kit::{Code, FieldPath, Finding, Mend, Severity};
use slicegate_manifests::{Location, Manifest};
use slicegate_workloads::Expected;

use crate::ignore::unknown_codes;
use crate::judgement::Judgement;
use crate::verdict::{Mode, Verdict};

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
    /// The exact place of a finding of the reader, which may be a key. `None` for all others.
    pub written: Option<Location>,
}

impl Located {
    pub fn new(policy: Option<Arc<str>>, finding: Finding, source: FieldPath) -> Self {
        Self { policy, finding, source, found_in: 0, remark: None, written: None }
    }

    /// The policies' findings on an object of the input.
    pub fn all_of(judgement: &Judgement) -> Vec<Self> {
        let locate = |verdict: &Verdict, finding: &Finding| {
            let source = judgement.root.join(finding.path.pointer());
            let mut located = Self::new(Some(verdict.policy.clone()), finding.clone(), source);
            if verdict.mode == Mode::Monitor && finding.severity == Severity::Error {
                located.finding.severity = Severity::Warning;
                located.remark =
                    Some("The policy is in monitor mode, or it would deny this.".into());
            }
            located
        };
        let all = judgement.outcome.verdicts.iter().flat_map(|verdict| {
            let told = verdict.findings.iter().filter(|each| !is_silent(each));
            told.map(move |finding| locate(verdict, finding))
        });
        let gap = judgement.gap.iter().map(|gap| Self::new(None, gap.clone(), gap.path.clone()));
        all.chain(gap).collect()
    }

    /// What is doubtful in the way that the object is written.
    pub fn of_reader(manifest: &Manifest) -> Vec<Self> {
        let codes = unknown_codes(&manifest.object).map(|each| (manifest.locate(&each.path), each));
        let all = manifest.findings().into_iter().chain(codes).map(|(location, finding)| {
            let source = finding.path.clone();
            Self { written: Some(location), ..Self::new(None, finding, source) }
        });
        all.collect()
    }

    /// The reader's findings, then the policies'. Where both speak of one field, the policy knows
    /// more; but only the reader knows how to write a value of the right type.
    pub fn joined(mut of_reader: Vec<Self>, judgement: &Judgement) -> Vec<Self> {
        let mut of_policies = Self::all_of(judgement);
        of_reader.retain(|own| {
            let mut others = of_policies.iter_mut().filter(|_| !own.source.pointer().is_empty());
            let Some(other) = others.find(|other| other.source == own.source) else { return true };
            other.finding.mend = other.finding.mend.take().or(own.finding.mend.clone());
            false
        });
        of_reader.into_iter().chain(of_policies).collect()
    }

    pub fn locate(&self, manifest: &Manifest) -> Location {
        self.written.clone().unwrap_or_else(|| manifest.locate(&self.source))
    }

    /// The finding's mend, if its paths are the manifest's own: not those of a planned object, nor
    /// of one inside an AdmissionReview.
    pub fn mend(&self) -> Option<Mend> {
        let is_own = self.found_in == 0 && self.source == self.finding.path;
        self.finding.mend.as_deref().filter(|_| is_own).cloned()
    }
}

fn is_silent(finding: &Finding) -> bool {
    finding.severity == Severity::Note && finding.problem.is_empty()
}

/// An entry of `-o json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<String>,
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
        let gap =
            judgement.gap.as_ref().filter(|gap| findings.iter().any(|it| it.finding == **gap));
        let told = findings.iter().filter(|each| each.finding.severity != Severity::Note);
        let findings = told.map(|located @ Located { policy, finding, .. }| EntryFinding {
            code: finding.code.as_ref(),
            severity: finding.severity,
            policy: policy.as_deref(),
            path: if finding.path.pointer().is_empty() {
                "".into()
            } else {
                finding.path.to_string()
            },
            line: located.locate(manifest).start.line,
            problem: &finding.problem,
            fix: finding.fix.as_deref(),
        });
        Self {
            source: manifest.source().name(),
            template: None,
            kind: judgement.kind(),
            namespace: judgement.namespace(),
            name: judgement.name(),
            allowed: judgement.outcome.allowed(),
            message: judgement.outcome.message(),
            warnings: [judgement.outcome.warnings(), Vec::from_iter(gap.map(Finding::text))]
                .concat(),
            checked_by: judgement.checked_by().collect(),
            findings: findings.collect(),
            expected: None,
            object: judgement.object(),
        }
    }

    /// With the template that Helm rendered the object from.
    #[must_use]
    pub fn rendered_from(self, template: Option<String>) -> Self {
        Self { template, ..self }
    }

    #[must_use]
    pub fn expecting(self, expected: Option<&'a Expected>) -> Self {
        Self { expected, ..self }
    }
}
