//! A finding, shown as a compiler would show it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin as Path, Renderer, Snippet};
use slicegate_kit::{Code, Finding, Severity};
use slicegate_manifests::codes::CANNOT_CHECK;
use slicegate_manifests::{Location, ReadError, Source};

use super::console::printable;

/// How much of a line is shown on either side of the place. JSON may be one endless line.
const MARGIN_BYTES: usize = 120;

#[derive(Clone)]
pub struct Diagnostic<'a> {
    pub severity: Severity,
    pub policy: Option<&'a str>,
    pub code: Option<Code>,
    pub problem: String,
    pub fix: Option<&'a str>,
    pub remark: Option<String>,
    pub file: Option<&'a str>,
    pub location: Option<Location>,
    pub source: Option<&'a Source>,
    pub origin: Option<Origin>,
}

/// The file that a tool made the source from.
#[derive(Clone)]
pub struct Origin {
    pub file: String,
    pub line: Option<usize>,
    pub tool: &'static str,
}

/// Where to send the user, as exactly as is known.
pub struct Place<'a> {
    pub file: &'a str,
    pub line: Option<usize>,
    pub columns: Option<Range<usize>>,
}

impl<'a> Diagnostic<'a> {
    pub fn new(severity: Severity, problem: impl Into<String>) -> Self {
        let (policy, code, fix, remark, file, location, source, origin) = Default::default();
        let problem = problem.into();
        Self { severity, policy, code, problem, fix, remark, file, location, source, origin }
    }

    pub fn error(problem: impl Into<String>) -> Self {
        Self::new(Severity::Error, problem)
    }

    pub fn unreadable(error: &'a ReadError, source: Option<&'a Source>) -> Self {
        Self {
            code: Some(error.code()),
            fix: error.fix.as_deref(),
            file: Some(&error.file),
            location: error.location.as_deref().cloned(),
            source,
            ..Self::error(&error.problem)
        }
    }

    /// For a file of settings, of which "cannot check" would be the wrong thing to say.
    #[must_use]
    pub fn without_code(self) -> Self {
        Self { code: self.code.filter(|code| *code != CANNOT_CHECK), ..self }
    }

    pub fn of_finding(policy: Option<&'a str>, finding: &'a Finding) -> Self {
        Self {
            policy,
            code: finding.code.clone(),
            fix: finding.fix.as_deref(),
            ..Self::new(finding.severity, &finding.problem)
        }
    }

    #[must_use]
    pub fn at(self, source: &'a Source, location: Location) -> Self {
        Self { file: Some(source.name()), location: Some(location), source: Some(source), ..self }
    }

    pub fn place(&self) -> Option<Place<'_>> {
        if let Some(Origin { file, line, .. }) = &self.origin {
            return Some(Place { file, line: *line, columns: None });
        }
        let line = self.location.as_ref().map(|at| at.start.line);
        let columns = self.location.as_ref().map(|at| at.start.column..at.end.column);
        Some(Place { file: self.file?, line, columns })
    }

    /// The code or, for a module without codes, the policy.
    pub fn rule(&self) -> &str {
        self.code.as_ref().map(Code::as_str).or(self.policy).unwrap_or("input")
    }

    pub fn sentences(&self) -> String {
        let sentences = [Some(&*self.problem), self.fix, self.remark.as_deref()];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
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
        let rendered =
            self.origin.as_ref().map(|origin| format!("Shown as {} rendered it.", origin.tool));
        group = group.elements(rendered.map(|text| Level::NOTE.message(text)));
        group = group.elements(self.fix.map(|fix| Level::HELP.message(printable(fix))));
        let code = self.code.as_ref().map(|code| {
            match slicegate_codes::names().any(|name| name == code.as_str()) {
                true => format!("{code}; see `slicegate explain {code}`"),
                false => printable(code.as_str()).into_owned(),
            }
        });
        group = group.elements(code.map(|text| Level::NOTE.with_name("code").message(text)));
        Renderer::styled().render(&[group]) + "\n"
    }

    fn add_place<'g>(&'g self, group: Group<'g>) -> Group<'g> {
        let Some(file) = self.file.map(printable) else { return group };
        let Some(Location { start, bytes, .. }) = &self.location else {
            return group.element(Path::path(file));
        };
        let (file, line) = match &self.origin {
            Some(Origin { file, line: Some(line), .. }) => (printable(file), *line),
            Some(Origin { file, .. }) => {
                (format!("the output of {}", printable(file)).into(), start.line)
            }
            None => (file, start.line),
        };
        let origin = Path::path(file.clone()).line(line).char_column(start.column);
        let Some(source) = self.source else { return group.element(origin) };

        let text = source.text();
        let from = text.floor_char_boundary(bytes.start.saturating_sub(MARGIN_BYTES));
        let end = text.floor_char_boundary(bytes.end.min(bytes.start + MARGIN_BYTES));
        let to = text.floor_char_boundary(end + MARGIN_BYTES);
        let before = text[from..bytes.start].rsplit('\n').next().unwrap_or_default();
        let after = text[end..to].split('\n').next().unwrap_or_default();
        if source.may_be_secret(bytes.start - before.len()..end + after.len()) {
            let note = "The line is not shown, as it may hold a secret.";
            return group.element(origin).element(Level::NOTE.message(note));
        }
        let [before, marked, after] = [before, &text[bytes.start..end], after].map(printable);
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(format!("{before}{marked}{after}")).line_start(line);
        // A snippet works out the column itself, and would get that of a cut line wrong.
        match before.chars().count() + 1 == start.column {
            true => group.element(snippet.path(file).annotation(mark)),
            false => group.element(origin).element(snippet.annotation(mark)),
        }
    }
}
