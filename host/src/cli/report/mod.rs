//! Prints judgements as they come, in the format asked for, and keeps the exit status.

mod diff;
mod findings;
mod github;
mod ledger;
mod origin;
mod overlay;
mod plan;
mod sarif;
mod slices;
mod verdicts;

use anyhow::Result;
use clap::ValueEnum;
use slicegate_kit::FieldPath;
use slicegate_manifests::{Manifest, Source, to_yaml};
use slicegate_pipeline::{Entry, IgnoredCodes, Judgement, Located};
use slicegate_tpu::count;

use super::Status;
use super::console::{self, Console};
use super::gate::GateArgs;
use super::render::Rendering;
pub use diff::unified as unified_diff;
use ledger::{Ledger, Stream};
use origin::Origins;
use verdicts::headline;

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
    /// Workflow commands, which annotate a pull request
    Github,
}

impl Format {
    /// Whether it is of the objects, and not only of their findings.
    pub fn prints_objects(self) -> bool {
        matches!(self, Self::Diff | Self::Yaml | Self::Json | Self::Review)
    }
}

pub struct Report {
    format: Format,
    pub console: Console,
    status: Status,
    ledger: Ledger,
    ignored: IgnoredCodes,
    denies_warnings: bool,
    origins: Origins,
    has_entries: bool,
    has_seen_objects: bool,
    allows_nothing: bool,
    warnings: u64,
    objects: u64,
    changed: u64,
    denied: u64,
    /// Objects of the input that no policy looked at.
    unchecked: u64,
    unreadable: u64,
    /// What was found in a folder, and is no TPU work.
    other_files: u64,
    other_objects: u64,
}

impl Report {
    pub fn new(format: Format, gate: &GateArgs) -> Self {
        let (status, ledger, objects, changed, denied, unreadable) = Default::default();
        Self {
            format,
            console: Console::new(),
            status,
            ledger,
            other_files: 0,
            other_objects: 0,
            ignored: IgnoredCodes::new(&gate.ignore),
            denies_warnings: gate.deny_warnings,
            origins: Origins::new(gate.stdin_name.clone()),
            has_entries: false,
            unchecked: 0,
            has_seen_objects: false,
            allows_nothing: false,
            warnings: 0,
            objects,
            changed,
            denied,
            unreadable,
        }
    }

    /// Whether the input held nothing to report, readable or not.
    pub fn has_nothing(&self) -> bool {
        self.objects == 0 && self.unreadable == 0 && !self.has_seen_objects
    }

    /// Comes before each file. Only what is rendered can repeat a finding of the files before it.
    pub fn enter(&mut self, rendering: Option<&Rendering>) {
        if self.origins.rendering.is_none() {
            self.ledger.release(&mut self.console);
        }
        self.origins.rendering = rendering.cloned();
    }

    pub fn has_failed(&self) -> bool {
        self.status != Status::Success
    }

    /// Input without any object is then no error.
    pub fn allow_nothing(&mut self) {
        self.allows_nothing = true;
    }

    pub fn pass_over_files(&mut self, files: u64) {
        self.other_files += files;
    }

    pub fn pass_over_object(&mut self) {
        self.other_objects += 1;
    }

    /// For a command that prints no verdicts.
    pub fn saw_object(&mut self) {
        self.has_seen_objects = true;
    }

    /// The judgement on an object of the input, with its findings. `doubts` are the reader's.
    pub fn manifest(
        &mut self,
        manifest: &Manifest,
        doubts: Vec<Located>,
        judgement: &Judgement,
    ) -> Result<()> {
        let findings = self.announce(manifest, doubts, judgement)?;
        self.entry(manifest, judgement, &findings)
    }

    /// All of [`Report::manifest`] but the JSON entry. Gives the findings that it showed.
    fn announce(
        &mut self,
        manifest: &Manifest,
        doubts: Vec<Located>,
        judgement: &Judgement,
    ) -> Result<Vec<Located>> {
        if self.format == Format::Text {
            let place = self.place_of(manifest);
            self.say(&headline(&place, judgement));
        }
        self.unchecked += u64::from(!judgement.is_checked());
        let findings = Located::joined(doubts, judgement);
        findings
            .iter()
            .for_each(|finding| self.finding_of(manifest, judgement.original(), finding));
        self.object(manifest.source(), judgement).map(|()| findings)
    }

    /// `file:line` of the object, in what people edit.
    fn place_of(&mut self, manifest: &Manifest) -> String {
        let (source, start) = (manifest.source(), manifest.locate(&FieldPath::default()));
        match self.origins.find(source, &start) {
            Some(origin) => {
                origin.file + &origin.line.map(|line| format!(":{line}")).unwrap_or_default()
            }
            None => format!("{}:{}", source.name(), start.start.line),
        }
    }

    fn entry(
        &mut self,
        manifest: &Manifest,
        judgement: &Judgement,
        findings: &[Located],
    ) -> Result<()> {
        if self.format == Format::Json {
            self.console.print(if self.has_entries { ",\n" } else { "[\n" });
            let findings: Vec<_> =
                findings.iter().filter(|each| !self.ignores(&each.finding)).cloned().collect();
            let start = manifest.locate(&FieldPath::default());
            let template =
                self.origins.find(manifest.source(), &start).filter(|it| it.line.is_some());
            let entry = Entry::new(manifest, judgement, &findings);
            self.console.print(&console::json(&entry.rendered_from(template.map(|it| it.file)))?);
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

    /// Prints for people: to standard error, unless the format is text.
    pub fn say(&mut self, text: &str) {
        let stream = if self.format == Format::Text { Stream::Out } else { Stream::Aside };
        self.ledger.print(&mut self.console, stream, text);
    }

    pub fn say_aside(&mut self, text: &str) {
        self.ledger.print(&mut self.console, Stream::Aside, text);
    }

    /// Prints what only the text format has.
    fn text(&mut self, render: impl FnOnce() -> String) {
        if self.format == Format::Text {
            self.say(&render());
        }
    }

    pub fn finish(mut self) -> Result<Status> {
        self.ledger.release(&mut self.console);
        let has_others = self.other_files + self.other_objects > 0 && !self.has_seen_objects;
        match self.format {
            Format::Text if self.objects > 1 || has_others => {
                self.console.print_styled(&self.summary())
            }
            Format::Github => {
                let (findings, summary) = (self.ledger.worst_first(), self.summary());
                findings.iter().for_each(|each| self.console.print(&github::command(each)));
                self.console.remark(summary.trim_start());
                if let Err(error) = github::add_to_summary(&findings, summary.trim()) {
                    self.console
                        .remark(&format!("The step's summary cannot be written: {error}.\n"));
                }
            }
            Format::Diff if self.changed == 0 && self.objects > 0 => {
                self.console.remark("No policy changed an object.\n");
            }
            Format::Json => self.console.print(if self.has_entries { "\n]\n" } else { "[]\n" }),
            Format::Sarif => {
                self.console.print(&console::pretty_json(&sarif::log(&self.ledger.worst_first()))?)
            }
            _ => {}
        }
        if self.denies_warnings && self.warnings > 0 {
            self.status = self.status.max(Status::Denied);
            let warnings = count(self.warnings, "warning");
            self.console.remark(&format!("{warnings}, and --deny-warnings allows none.\n"));
        }
        self.console.finish().map(|()| self.status)
    }
}
