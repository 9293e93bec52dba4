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
pub struct Diagnostic {
    pub severity: Severity,
    pub policy: Option<String>,
    pub code: Option<Code>,
    pub problem: String,
    pub fix: Option<String>,
    pub remarks: Vec<String>,
    /// Lines to copy, which go below all else.
    pub lines: Vec<String>,
    pub file: Option<String>,
    pub location: Option<Location>,
    pub excerpt: Excerpt,
    pub origin: Option<RenderedFrom>,
}

#[derive(Clone, Default)]
pub enum Excerpt {
    #[default]
    None,
    Secret,
    /// What stands before, at and after the place.
    Line([String; 3]),
}

/// The file that a tool made the source from.
#[derive(Clone)]
pub struct RenderedFrom {
    pub file: String,
    pub line: Option<usize>,
    pub tool: &'static str,
}

/// Where to send the user, as exactly as is known.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spot {
    pub file: String,
    pub line: Option<usize>,
    pub columns: Option<Range<usize>>,
}

impl Excerpt {
    fn of(source: &Source, bytes: &Range<usize>) -> Self {
        let text = source.text();
        let from = text.floor_char_boundary(bytes.start.saturating_sub(MARGIN_BYTES));
        let end = text.floor_char_boundary(bytes.end.min(bytes.start + MARGIN_BYTES));
        let to = text.floor_char_boundary(end + MARGIN_BYTES);
        let before = text[from..bytes.start].rsplit('\n').next().unwrap_or_default();
        let after = text[end..to].split('\n').next().unwrap_or_default();
        if source.may_be_secret(bytes.start - before.len()..end + after.len()) {
            return Self::Secret;
        }
        Self::Line(
            [before, &text[bytes.start..end], after].map(|part| printable(part).into_owned()),
        )
    }
}

impl Diagnostic {
    pub fn new(severity: Severity, problem: impl Into<String>) -> Self {
        let (policy, code, fix, remarks, lines, file, location, excerpt, origin) =
            Default::default();
        let problem = problem.into();
        Self {
            severity,
            policy,
            code,
            problem,
            fix,
            remarks,
            lines,
            file,
            location,
            excerpt,
            origin,
        }
    }

    pub fn error(problem: impl Into<String>) -> Self {
        Self::new(Severity::Error, problem)
    }

    pub fn unreadable(error: &ReadError, source: Option<&Source>) -> Self {
        let location = error.location.as_deref().cloned();
        Self {
            code: Some(error.code()),
            fix: error.fix.clone(),
            file: Some(error.file.clone()),
            excerpt: source
                .zip(location.as_ref())
                .map(|(it, at)| Excerpt::of(it, &at.bytes))
                .unwrap_or_default(),
            location,
            ..Self::error(&error.problem)
        }
    }

    /// Of what ends a command. "Cannot check" would be the wrong thing to say of its settings.
    pub fn of_error(error: &anyhow::Error) -> Self {
        let Some(error) = error.downcast_ref::<ReadError>() else {
            return Self::error(format!("{error:#}"));
        };
        Self {
            code: Some(error.code()).filter(|code| *code != CANNOT_CHECK),
            ..Self::unreadable(error, None)
        }
    }

    pub fn of_finding(policy: Option<&str>, finding: &Finding) -> Self {
        Self {
            policy: policy.map(String::from),
            code: finding.code.clone(),
            fix: finding.fix.clone(),
            ..Self::new(finding.severity, &finding.problem)
        }
    }

    #[must_use]
    pub fn at(self, source: &Source, location: Location) -> Self {
        let excerpt = Excerpt::of(source, &location.bytes);
        Self { file: Some(source.name().into()), location: Some(location), excerpt, ..self }
    }

    pub fn spot(&self) -> Option<Spot> {
        if let Some(RenderedFrom { file, line, .. }) = &self.origin {
            return Some(Spot { file: file.clone(), line: *line, columns: None });
        }
        let line = self.location.as_ref().map(|at| at.start.line);
        let columns = self.location.as_ref().map(|at| at.start.column..at.end.column);
        Some(Spot { file: self.file.clone()?, line, columns })
    }

    /// The code or, for a module without codes, the policy.
    pub fn rule(&self) -> &str {
        self.code.as_ref().map(Code::as_str).or(self.policy.as_deref()).unwrap_or("input")
    }

    pub fn sentences(&self) -> String {
        let sentences = [&self.problem].into_iter().chain(&self.fix).chain(&self.remarks);
        let text = sentences.map(String::as_str).collect::<Vec<_>>().join(" ");
        self.lines.iter().fold(text, |text, line| text + "\n" + line)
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
        if let Some(policy) = &self.policy {
            title = title.id(printable(policy));
        }
        let mut group = self.add_place(Group::with_title(title));
        let more = lines.into_iter().skip(1).chain(self.remarks.iter().map(|it| printable(it)));
        group = group.elements(more.map(|line| Level::NOTE.message(line)));
        let rendered =
            self.origin.as_ref().map(|origin| format!("Shown as {} rendered it.", origin.tool));
        group = group.elements(rendered.map(|text| Level::NOTE.message(text)));
        group = group.elements(self.fix.as_deref().map(|fix| Level::HELP.message(printable(fix))));
        let code = self.code.as_ref().map(|code| {
            if slicegate_codes::names().any(|name| name == code.as_str()) {
                format!("{code}; see `slicegate explain {code}`")
            } else {
                printable(code.as_str()).into_owned()
            }
        });
        group = group.elements(code.map(|text| Level::NOTE.with_name("code").message(text)));
        let lines: String =
            self.lines.iter().map(|line| format!("{}\n", printable(line))).collect();
        Renderer::styled().render(&[group]) + "\n" + &lines
    }

    fn add_place<'g>(&'g self, group: Group<'g>) -> Group<'g> {
        let Some(file) = self.file.as_deref().map(printable) else { return group };
        let Some(Location { start, .. }) = &self.location else {
            return group.element(Path::path(file));
        };
        let (file, line) = match &self.origin {
            Some(RenderedFrom { file, line: Some(line), .. }) => (printable(file), *line),
            Some(RenderedFrom { file, .. }) => {
                (format!("the output of {}", printable(file)).into(), start.line)
            }
            None => (file, start.line),
        };
        let origin = Path::path(file.clone()).line(line).char_column(start.column);
        let [before, marked, after] = match &self.excerpt {
            Excerpt::None => return group.element(origin),
            Excerpt::Secret => {
                let note = "The line is not shown, as it may hold a secret.";
                return group.element(origin).element(Level::NOTE.message(note));
            }
            Excerpt::Line(parts) => parts,
        };
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(format!("{before}{marked}{after}")).line_start(line);
        // A snippet works out the column itself, and would get that of a cut line wrong.
        if before.chars().count() + 1 == start.column {
            group.element(snippet.path(file).annotation(mark))
        } else {
            group.element(origin).element(snippet.annotation(mark))
        }
    }
}
