//! Prints judgements as they come, in the format asked for, and keeps the exit status.

mod diff;
mod plan;
mod sarif;
mod slices;

use anyhow::Result;
use clap::ValueEnum;
use slicegate_kit::{FieldPath, Severity};
use slicegate_manifests::{Manifest, ReadError, Source, to_yaml};
use slicegate_pipeline::{Entry, Judgement, Located};
use slicegate_tpu::count;

use super::Status;
use super::console::{self, BOLD, Console, DIM, GREEN, RED, printable};
use super::diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Findings at their lines
    Text,
    /// What the policies changed
    Diff,
    /// The admitted objects, for `kubectl apply -f -`
    Yaml,
    /// One array, with an entry for each object
    Json,
    /// One AdmissionReview to a line
    Review,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub struct Report {
    format: Format,
    pub console: Console,
    status: Status,
    sarif: sarif::Log,
    has_entries: bool,
    objects: u64,
    changed: u64,
    denied: u64,
    /// Objects of the input that no policy looked at.
    unchecked: u64,
    unreadable: u64,
}

impl Report {
    pub fn new(format: Format) -> Self {
        let (status, sarif, objects, changed, denied, unreadable) = Default::default();
        Self {
            format,
            console: Console::new(),
            status,
            sarif,
            has_entries: false,
            unchecked: 0,
            objects,
            changed,
            denied,
            unreadable,
        }
    }

    /// Whether the input held nothing at all, readable or not.
    pub fn is_empty(&self) -> bool {
        self.objects == 0 && self.unreadable == 0
    }

    /// Passes on what is readable, and reports what is not.
    pub fn readable<T>(
        &mut self,
        result: Result<T, ReadError>,
        source: Option<&Source>,
    ) -> Option<T> {
        result.inspect_err(|error| self.bad_input(&Diagnostic::unreadable(error, source))).ok()
    }

    pub fn bad_input(&mut self, diagnostic: &Diagnostic) {
        self.status = Status::BadInput;
        self.unreadable += 1;
        self.aside(diagnostic);
    }

    /// Something about the input that is no policy's result.
    pub fn aside(&mut self, diagnostic: &Diagnostic) {
        if self.format == Format::Sarif {
            self.sarif.add(diagnostic);
        }
        self.console.remark(&diagnostic.render());
    }

    /// What the reader found doubtful in the way that an object is written.
    pub fn doubts(&mut self, manifest: &Manifest) {
        for warning in &manifest.warnings {
            self.aside(&Diagnostic::doubtful(warning, manifest.source()));
        }
    }

    /// The judgement on an object of the input, with its findings.
    pub fn manifest(&mut self, manifest: &Manifest, judgement: &Judgement) -> Result<()> {
        let findings = self.announce(manifest, judgement)?;
        self.entry(manifest, judgement, &findings)
    }

    /// All of [`Report::manifest`] but the JSON entry. Gives the findings that it showed.
    fn announce(&mut self, manifest: &Manifest, judgement: &Judgement) -> Result<Vec<Located>> {
        self.doubts(manifest);
        if self.format == Format::Text {
            self.console.print_styled(&headline(manifest, judgement));
        }
        self.unchecked += u64::from(!judgement.is_checked());
        let findings = Located::all_of(judgement);
        findings.iter().for_each(|finding| self.finding(manifest, finding));
        self.object(manifest.source(), judgement).map(|()| findings)
    }

    fn entry(
        &mut self,
        manifest: &Manifest,
        judgement: &Judgement,
        findings: &[Located],
    ) -> Result<()> {
        if self.format == Format::Json {
            self.console.print(if self.has_entries { ",\n" } else { "[\n" });
            self.console.print(&console::json(&Entry::new(manifest, judgement, findings))?);
            self.has_entries = true;
        }
        Ok(())
    }

    /// Counts the object, and prints it in the formats that hold no findings.
    fn object(&mut self, source: &Source, judgement: &Judgement) -> Result<()> {
        self.objects += 1;
        self.changed += u64::from(judgement.is_changed());
        if !judgement.outcome.allowed() {
            self.denied += 1;
            self.status = self.status.max(Status::Denied);
        }
        match self.format {
            Format::Diff if judgement.is_changed() => {
                self.console.print_styled(&diff::render(source.name(), judgement));
            }
            Format::Yaml if judgement.outcome.allowed() && !judgement.object().is_null() => {
                self.console.print("---\n");
                self.console.print(&to_yaml(judgement.object()));
            }
            Format::Review => self.console.print(&(console::json(&judgement.review())? + "\n")),
            _ => {}
        }
        Ok(())
    }

    /// Shows a finding at its place in the manifest. Formats that do not hold it leave it to
    /// standard error.
    fn finding(&mut self, manifest: &Manifest, located: &Located) {
        let (policy, finding) = (located.policy.as_deref(), &located.finding);
        let diagnostic = || {
            let mut diagnostic = Diagnostic::of_finding(policy, finding);
            diagnostic.remark.clone_from(&located.remark);
            diagnostic.at(manifest.source(), manifest.locate(&located.source))
        };
        match (self.format, finding.severity) {
            (Format::Text, Severity::Note) => {
                let policy = policy.map(|name| format!("{name}: ")).unwrap_or_default();
                let text = format!("{policy}{}", finding.text());
                self.console.print_styled(&format!("  {DIM}{}{DIM:#}\n", printable(&text)));
            }
            (_, Severity::Note) | (Format::Json | Format::Review, _) => {}
            (Format::Text, _) => self.console.print_styled(&(diagnostic().render() + "\n")),
            (Format::Sarif, _) => self.sarif.add(&diagnostic()),
            (Format::Diff | Format::Yaml, _) => self.console.remark(&diagnostic().render()),
        }
    }

    /// Prints what only the text format has.
    fn text(&mut self, render: impl FnOnce() -> String) {
        if self.format == Format::Text {
            self.console.print_styled(&render());
        }
    }

    pub fn finish(mut self) -> Result<Status> {
        match self.format {
            Format::Text if self.objects > 1 => self.console.print_styled(&self.summary()),
            Format::Diff if self.changed == 0 && self.objects > 0 => {
                self.console.remark("No policy changed an object.\n");
            }
            Format::Json => self.console.print(if self.has_entries { "\n]\n" } else { "[]\n" }),
            Format::Sarif => self.console.print(&console::pretty_json(&self.sarif.to_json())?),
            _ => {}
        }
        self.console.finish().map(|()| self.status)
    }

    fn summary(&self) -> String {
        let Self { objects, changed, denied, unchecked, .. } = *self;
        let unreadable = match self.unreadable {
            0 => String::new(),
            more => format!(" {more} more could not be read."),
        };
        let (all, admitted) = (count(objects, "object"), objects - denied - unchecked);
        let unchecked =
            if unchecked > 0 { format!(", {unchecked} not checked") } else { String::new() };
        format!(
            "\n{all}: {admitted} admitted ({changed} changed), {denied} denied{unchecked}.{unreadable}\n"
        )
    }
}

/// `Pod default/a`.
fn title(judgement: &Judgement) -> String {
    let namespace = judgement.namespace().map(|name| format!("{name}/")).unwrap_or_default();
    printable(&format!("{} {namespace}{}", judgement.kind(), judgement.name())).into_owned()
}

fn headline(manifest: &Manifest, judgement: &Judgement) -> String {
    let (color, word) = match (judgement.outcome.allowed(), judgement.is_checked()) {
        (false, _) => (RED.bold(), "denied"),
        (true, true) => (GREEN.bold(), "admitted"),
        (true, false) => (BOLD, "not checked"),
    };
    let (file, line) =
        (printable(manifest.source().name()), manifest.locate(&FieldPath::default()).start.line);
    let verdicts = &judgement.outcome.verdicts;
    let changers: Vec<_> =
        verdicts.iter().filter(|each| each.patch.is_some()).map(|each| &*each.policy).collect();
    let detail = match judgement.is_changed() {
        true => format!("  changed by {}\n", printable(&changers.join(", "))),
        false if verdicts.is_empty() && judgement.gap.is_none() => {
            format!("  {DIM}No policy has a rule for it.{DIM:#}\n")
        }
        false => String::new(),
    };
    let title = title(judgement);
    format!("{color}{word}{color:#} {BOLD}{title}{BOLD:#} {DIM}({file}:{line}){DIM:#}\n{detail}")
}
