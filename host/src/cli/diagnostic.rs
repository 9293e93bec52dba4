//! A finding, shown as a compiler would show it.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use slicegate_kit::{Finding, Severity};
use slicegate_manifests::{Location, ReadError, ReadWarning, Source};

use super::console::printable;

/// How much of a line is shown on either side of the place. JSON may be one endless line.
const MARGIN_BYTES: usize = 120;

pub struct Diagnostic<'a> {
    pub severity: Severity,
    pub policy: Option<&'a str>,
    pub problem: String,
    pub fix: Option<&'a str>,
    pub remark: Option<String>,
    pub file: Option<&'a str>,
    pub location: Option<Location>,
    source: Option<&'a Source>,
}

impl<'a> Diagnostic<'a> {
    pub fn new(severity: Severity, problem: impl Into<String>) -> Self {
        let (policy, fix, remark, file, location, source) = Default::default();
        Self { severity, policy, problem: problem.into(), fix, remark, file, location, source }
    }

    pub fn error(problem: impl Into<String>) -> Self {
        Self::new(Severity::Error, problem)
    }

    pub fn unreadable(error: &'a ReadError, source: Option<&'a Source>) -> Self {
        Self {
            fix: error.fix.as_deref(),
            file: Some(&error.file),
            location: error.location.as_deref().cloned(),
            source,
            ..Self::error(&error.problem)
        }
    }

    pub fn doubtful(warning: &ReadWarning, source: &'a Source) -> Self {
        Self::new(Severity::Warning, &warning.problem).at(source, warning.location.clone())
    }

    pub fn of_finding(policy: Option<&'a str>, finding: &'a Finding) -> Self {
        Self {
            policy,
            fix: finding.fix.as_deref(),
            ..Self::new(finding.severity, &finding.problem)
        }
    }

    #[must_use]
    pub fn at(self, source: &'a Source, location: Location) -> Self {
        Self { file: Some(source.name()), location: Some(location), source: Some(source), ..self }
    }

    /// With colours, and with its line end.
    pub fn render(&self) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let lines: Vec<_> = self.problem.lines().map(printable).collect();
        let mut title = level.primary_title(lines.first().cloned().unwrap_or_default());
        if let Some(policy) = self.policy {
            title = title.id(printable(policy));
        }
        let mut group = self.add_place(Group::with_title(title));
        let more = lines.into_iter().skip(1).chain(self.remark.as_deref().map(printable));
        group = group.elements(more.map(|line| Level::NOTE.message(line)));
        group = group.elements(self.fix.map(|fix| Level::HELP.message(printable(fix))));
        Renderer::styled().render(&[group]) + "\n"
    }

    fn add_place<'g>(&'g self, group: Group<'g>) -> Group<'g> {
        let Some(file) = self.file.map(printable) else { return group };
        let Some(Location { start, bytes, .. }) = &self.location else {
            return group.element(Origin::path(file));
        };
        let origin = Origin::path(file.clone()).line(start.line).char_column(start.column);
        let Some(text) = self.source.map(Source::text) else { return group.element(origin) };

        let from = text.floor_char_boundary(bytes.start.saturating_sub(MARGIN_BYTES));
        let end = text.floor_char_boundary(bytes.end.min(bytes.start + MARGIN_BYTES));
        let to = text.floor_char_boundary(end + MARGIN_BYTES);
        let before = printable(text[from..bytes.start].rsplit('\n').next().unwrap_or_default());
        let marked = printable(&text[bytes.start..end]);
        let after = printable(text[end..to].split('\n').next().unwrap_or_default());
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(format!("{before}{marked}{after}")).line_start(start.line);
        // A snippet works out the column itself, and would get that of a cut line wrong.
        match before.chars().count() + 1 == start.column {
            true => group.element(snippet.path(file).annotation(mark)),
            false => group.element(origin).element(snippet.annotation(mark)),
        }
    }
}
