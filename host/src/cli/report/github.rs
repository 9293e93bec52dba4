//! Findings as GitHub's workflow commands, which annotate a pull request.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use slicegate_kit::Severity;

use crate::cli::console::printable;
use crate::cli::diagnostic::Diagnostic;
use crate::cli::input::STDIN;
use crate::cli::paths::from_repository;

/// GitHub drops a summary of more than 1 MiB whole.
const MAX_SUMMARY_BYTES: u64 = 1000 << 10;

/// One line, whatever the user's text holds: a second line could be a command of its own.
pub fn command(diagnostic: &Diagnostic) -> String {
    let mut properties = Vec::new();
    if let Some(place) = diagnostic.spot() {
        properties.push(format!("file={}", property(&in_repository(&place.file))));
        properties.extend(place.line.map(|line| format!("line={line}")));
        properties.extend(place.columns.map(|at| format!("col={},endColumn={}", at.start, at.end)));
    }
    properties.push(format!("title={}", property(diagnostic.rule())));
    format!("::{} {}::{}\n", level(diagnostic), properties.join(","), data(&diagnostic.sentences()))
}

/// Adds every finding to the page of the workflow's run, if this is a step of one.
pub fn add_to_summary(findings: &[Diagnostic], counts: &str) -> io::Result<()> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let mut file = fs::File::options().create(true).append(true).open(path)?;
    let room = MAX_SUMMARY_BYTES.saturating_sub(file.metadata()?.len());
    let mut text = format!("### slicegate\n\n{}\n\n", markdown(counts));
    if !findings.is_empty() {
        text += "| Severity | Code | Where | Finding |\n|---|---|---|---|\n";
    }
    for (index, finding) in findings.iter().enumerate() {
        let place = finding.spot().map(|spot| {
            in_repository(&spot.file)
                + &spot.line.map(|line| format!(":{line}")).unwrap_or_default()
        });
        let cells =
            [level(finding), finding.rule(), &place.unwrap_or_default(), &finding.sentences()]
                .map(markdown);
        let row = format!("| {} |\n", cells.join(" | "));
        if (text.len() + row.len()) as u64 > room {
            text += &format!("\n{} more are in the step's log.\n", findings.len() - index);
            break;
        }
        text += &row;
    }
    writeln!(file, "{text}")
}

/// The path of a file from its repository's root.
pub fn in_repository(file: &str) -> String {
    if file == STDIN {
        file.into()
    } else {
        from_repository(Path::new(file)).to_string_lossy().into()
    }
}

fn level(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    }
}

/// Users' text, as one cell that holds no markup.
fn markdown(text: &str) -> String {
    let line = |line: &str| {
        let mut escaped = String::new();
        for character in printable(line).chars() {
            escaped.extend("\\`*_[]<>|&~$@!#".contains(character).then_some('\\'));
            escaped.push(character);
        }
        escaped
    };
    text.lines().map(line).collect::<Vec<_>>().join("<br>")
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
