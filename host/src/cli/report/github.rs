//! Findings as GitHub's workflow commands, which annotate a pull request.

use std::path::Path;

use slicegate_kit::Severity;

use crate::cli::console::printable;
use crate::cli::diagnostic::Diagnostic;
use crate::cli::exclude::from_here;

/// One line, whatever the user's text holds: a second line could be a command of its own.
pub fn command(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = Vec::new();
    if let Some(place) = diagnostic.place() {
        let file = from_here(Path::new(place.file));
        properties.push(format!("file={}", property(&file.to_string_lossy())));
        properties.extend(place.line.map(|line| format!("line={line}")));
        properties.extend(place.columns.map(|at| format!("col={},endColumn={}", at.start, at.end)));
    }
    properties.push(format!("title={}", property(diagnostic.rule())));
    format!("::{level} {}::{}\n", properties.join(","), data(&diagnostic.sentences()))
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
