//! Where each finding goes in each format, and what it does to the exit status.

use std::path::Path;

use serde_json::Value;
use slicegate_kit::{Code, Finding, Severity, ignore};
use slicegate_manifests::codes::NOT_AN_OBJECT;
use slicegate_manifests::{Manifest, ReadError, Source, to_yaml};
use slicegate_pipeline::{Located, UNRENDERED};
use slicegate_workloads::display_name;

use super::ledger::{Affected, Stream};
use super::{Format, Report};
use crate::cli::console::{DIM, printable};
use crate::cli::diagnostic::Diagnostic;
use crate::cli::paths::shown;
use crate::cli::render::Rendering;
use crate::cli::{Status, project};

impl Report {
    pub fn ignores(&self, finding: &Finding) -> bool {
        self.ignored.cover(finding)
    }

    /// Passes on what is readable, and reports what is not.
    pub fn readable<T>(
        &mut self,
        result: Result<T, ReadError>,
        source: Option<&Source>,
    ) -> Option<T> {
        let mut report = |error: ReadError| {
            let origin = source
                .zip(error.location.as_deref())
                .and_then(|(it, at)| self.origins.find(it, at));
            self.bad_input(Diagnostic { origin, ..Diagnostic::unreadable(&error, source) });
        };
        result.map_err(&mut report).ok()
    }

    /// It cannot be ignored: what was not read was not checked.
    pub fn bad_input(&mut self, diagnostic: Diagnostic) {
        self.status = Status::BadInput;
        self.unreadable += 1;
        self.show(diagnostic, None, true);
    }

    /// As in kubectl: a failed `helm template` in a pipe must not pass for a clean one.
    pub fn require_objects(&mut self, is_optional: bool) {
        let problem = "The input holds no Kubernetes objects.";
        match (
            self.has_nothing() && self.other_files + self.other_objects == 0,
            is_optional || self.allows_nothing,
        ) {
            (false, _) => {}
            (true, true) => self.show(Diagnostic::new(Severity::Note, problem), None, true),
            (true, false) => {
                self.bad_input(Diagnostic {
                    code: Some(NOT_AN_OBJECT),
                    ..Diagnostic::error(problem)
                });
            }
        }
    }

    /// One hint, with the lines that would have them all checked. `root` is the project's folder.
    pub fn unrendered(&mut self, all: &[Rendering], root: &Path) {
        let Some(first) = all.first() else { return };
        let problem = match all {
            [only] => {
                format!("{} has TPU work, and what it renders to was not checked.", only.title())
            }
            _ => format!(
                "{} charts and overlays have TPU work, and what they render to was not checked.",
                all.len()
            ),
        };
        let fix = format!(
            "Add these lines to {}, for what you deploy:",
            shown(&root.join(project::FILE_NAME))
        );
        let finding = UNRENDERED.warning(&Default::default(), problem).with_fix(fix);
        if self.ignores(&finding) {
            return;
        }
        let line = |each: &Rendering| {
            let path = each.folder.strip_prefix(root).unwrap_or(&each.folder).to_string_lossy();
            let path = if path.is_empty() { "." } else { &path };
            let tool = if each.helm_values.is_some() { "helm" } else { "kustomize" };
            format!("  - {}", to_yaml(&serde_json::json!({tool: path})).trim_end())
        };
        let lines = ["render:".into()].into_iter().chain(all.iter().map(line)).collect();
        let file = Some(shown(&first.file()));
        self.warnings += 1;
        self.show(Diagnostic { lines, file, ..Diagnostic::of_finding(None, &finding) }, None, true);
    }

    /// The reader's findings on an object that is not judged.
    pub fn doubts(&mut self, manifest: &Manifest) {
        Located::of_reader(manifest).iter().for_each(|located| self.finding(manifest, located));
    }

    /// A finding that no verdict accounts for, so an error fails the run by itself.
    pub fn fault(&mut self, manifest: &Manifest, located: &Located) {
        if located.finding.severity == Severity::Error && !self.ignores(&located.finding) {
            self.status = self.status.max(Status::Denied);
        }
        self.finding(manifest, located);
    }

    /// Shows a finding at its place in the manifest.
    pub(super) fn finding(&mut self, manifest: &Manifest, located: &Located) {
        self.finding_of(manifest, &manifest.object, located);
    }

    /// `object` is the manifest's, which may have been taken out of it.
    pub(super) fn finding_of(&mut self, manifest: &Manifest, object: &Value, located: &Located) {
        let (policy, finding) = (located.policy.as_deref(), &located.finding);
        match finding.severity {
            _ if self.ignores(finding) => {}
            Severity::Note => self.text(|| {
                let policy = policy.map(|name| format!("{name}: ")).unwrap_or_default();
                let code =
                    finding.code.as_ref().map(|code| format!(" [{code}]")).unwrap_or_default();
                let text = format!("{policy}{}{code}", finding.text());
                format!("  {DIM}{}{DIM:#}\n", printable(&text))
            }),
            severity => {
                self.warnings +=
                    u64::from(severity == Severity::Warning && !is_waived(object, located));
                let remarks = located.remark.iter().cloned().collect();
                let diagnostic = Diagnostic { remarks, ..Diagnostic::of_finding(policy, finding) };
                let diagnostic = diagnostic.at(manifest.source(), located.locate(manifest));
                let diagnostic =
                    self.origins.trace(diagnostic, manifest.source(), object, &located.source);
                let (kind, name) =
                    (object["kind"].as_str().unwrap_or_default(), display_name(object));
                let within = self.origins.rendering.iter().map(|it| format!(" of {}", it.title()));
                let namespace = object["metadata"]["namespace"]
                    .as_str()
                    .map(|it| format!("{it}/"))
                    .unwrap_or_default();
                let title = format!("{kind} {namespace}{name}{}", within.collect::<String>());
                self.show(diagnostic, Some(Affected { name, title }), located.written.is_some());
            }
        }
    }

    /// What is about the input goes to standard error, as does what the format has no room for.
    fn show(&mut self, diagnostic: Diagnostic, affected: Option<Affected>, is_of_input: bool) {
        let stream = match self.format {
            Format::Json | Format::Review if !is_of_input => return,
            // The runner looks for commands in standard error too, so no quoted line goes there.
            Format::Github => None,
            Format::Sarif if !is_of_input => None,
            Format::Text if !is_of_input => Some(Stream::Out),
            _ => Some(Stream::Aside),
        };
        self.ledger.add(diagnostic, affected, stream);
    }
}

/// The policies mark what they have waived. The annotation holds for the reader's warnings too.
fn is_waived(object: &Value, Located { finding, policy, .. }: &Located) -> bool {
    let is_named = |code: &Code| ignore::codes(object).any(|name| name == code.as_str());
    finding.waived || policy.is_none() && finding.code.as_ref().is_some_and(is_named)
}
