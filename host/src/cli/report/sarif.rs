//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use slicegate_codes::Detail;
use slicegate_kit::Severity;

use super::github::in_repository;
use crate::cli::diagnostic::{Diagnostic, Spot};
use crate::cli::project;

const EXAMPLE_LINES: usize = 8;
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

pub fn log(findings: &[Diagnostic]) -> Value {
    let findings = findings.iter().filter(|each| each.severity != Severity::Note);
    let rules: BTreeSet<_> = findings.clone().map(Diagnostic::rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "slicegate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(rule).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": findings.map(result).collect::<Value>(),
        }],
    })
}

/// Code scanning refuses a log with a result that has no file, and shows none without a line.
fn result(diagnostic: &Diagnostic) -> Value {
    let of_whole_run = || Spot { file: project::FILE_NAME.into(), line: None, columns: None };
    let Spot { file, line, columns } = diagnostic.spot().unwrap_or_else(of_whole_run);
    let line = line.unwrap_or(1);
    let region = match columns {
        Some(at) => {
            json!({"startLine": line, "startColumn": at.start, "endLine": line, "endColumn": at.end})
        }
        None => json!({"startLine": line}),
    };
    json!({
        "ruleId": diagnostic.rule(),
        "level": diagnostic.severity,
        "message": {"text": diagnostic.sentences()},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&file)}, "region": region}}],
        "properties": {"policy": diagnostic.policy},
    })
}

fn rule(id: &str) -> Value {
    let Ok(page) = slicegate_codes::page(id) else {
        return json!({"id": id, "shortDescription": {"text": format!("A finding of {id}")}});
    };
    json!({
        "id": id,
        "shortDescription": {"text": page.summary},
        "fullDescription": {"text": page.meaning},
        "help": {
            "text": format!("{}\n\nFor examples, run: slicegate explain {id}", page.meaning),
            "markdown": page.markdown(Detail::UpTo(EXAMPLE_LINES)),
        },
    })
}

fn uri(file: &str) -> String {
    let path = in_repository(file);
    let scheme = if Path::new(&path).is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(&path, ESCAPED_IN_PATH))
}
