//! Where each finding goes in each format, and what it does to the exit status.

use slicegate_kit::{Finding, Severity};
use slicegate_manifests::codes::NOT_AN_OBJECT;
use slicegate_manifests::{Manifest, ReadError, Source};
use slicegate_pipeline::Located;

use super::{Format, Report, github};
use crate::cli::Status;
use crate::cli::console::{DIM, printable};
use crate::cli::diagnostic::Diagnostic;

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
        result.map_err(|error| self.unread(Diagnostic::unreadable(&error, source))).ok()
    }

    pub fn bad_input(&mut self, diagnostic: &Diagnostic) {
        self.unread(diagnostic.clone());
    }

    /// It cannot be ignored: what was not read was not checked.
    fn unread(&mut self, diagnostic: Diagnostic) {
        self.status = Status::BadInput;
        self.unreadable += 1;
        self.show(diagnostic, true);
    }

    /// As in kubectl: a failed `helm template` in a pipe must not pass for a clean one.
    pub fn require_objects(&mut self, is_optional: bool) {
        let problem = "The input holds no Kubernetes objects.";
        match (self.is_empty(), is_optional) {
            (false, _) => {}
            (true, true) => self.show(Diagnostic::new(Severity::Note, problem), true),
            (true, false) => {
                self.unread(Diagnostic { code: Some(NOT_AN_OBJECT), ..Diagnostic::error(problem) });
            }
        }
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
                self.warnings += u64::from(severity == Severity::Warning);
                let remark = located.remark.clone();
                let diagnostic = Diagnostic { remark, ..Diagnostic::of_finding(policy, finding) };
                let is_of_input = located.written.is_some();
                self.show(diagnostic.at(manifest.source(), located.locate(manifest)), is_of_input);
            }
        }
    }

    /// What is about the input goes to standard error, as does what the format has no room for.
    fn show(&mut self, mut diagnostic: Diagnostic, is_of_input: bool) {
        if matches!(self.format, Format::Json | Format::Review) && !is_of_input {
            return;
        }
        if let (Some(source), Some(location)) = (diagnostic.source, &diagnostic.location) {
            diagnostic.origin = self.origins.find(source, location);
        }
        if self.format == Format::Sarif {
            self.sarif.add(&diagnostic);
        }
        match self.format {
            // The runner looks for commands in standard error too, so no quoted line goes there.
            Format::Github => self.console.print(&github::command(&diagnostic)),
            Format::Text if !is_of_input => {
                self.console.print_styled(&(diagnostic.render() + "\n"))
            }
            Format::Sarif if !is_of_input => {}
            _ => self.console.remark(&diagnostic.render()),
        }
    }
}
