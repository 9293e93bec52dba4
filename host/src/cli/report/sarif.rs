//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use slicegate_codes::Detail;
use slicegate_kit::Severity;

use crate::cli::diagnostic::{Diagnostic, Place};
use crate::cli::exclude::from_here;

const EXAMPLE_LINES: usize = 8;
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

#[derive(Default)]
pub struct Log {
    rules: BTreeSet<String>,
    results: Vec<Value>,
}

impl Log {
    pub fn add(&mut self, diagnostic: &Diagnostic) {
        let level = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => return,
        };
        let (rule, text) = (diagnostic.rule(), diagnostic.sentences());
        let locations = diagnostic.place().into_iter().map(|Place { file, line, columns }| {
            let mut place = json!({"artifactLocation": {"uri": uri(file)}});
            // Code scanning shows no result without a line.
            let line = line.or(diagnostic.origin.as_ref().map(|_| 1));
            match (line, columns) {
                (Some(line), Some(columns)) => {
                    place["region"] = json!({
                        "startLine": line,
                        "startColumn": columns.start,
                        "endLine": line,
                        "endColumn": columns.end,
                    });
                }
                (Some(line), None) => place["region"] = json!({"startLine": line}),
                (None, _) => {}
            }
            json!({"physicalLocation": place})
        });
        self.results.push(json!({
            "ruleId": rule,
            "level": level,
            "message": {"text": text},
            "locations": locations.collect::<Value>(),
            "properties": {"policy": diagnostic.policy},
        }));
        self.rules.insert(rule.into());
    }

    pub fn to_json(&self) -> Value {
        let rules = self.rules.iter().map(|id| rule(id));
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "slicegate",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules.collect::<Value>(),
                }},
                "columnKind": "unicodeCodePoints",
                "results": self.results,
            }],
        })
    }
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

/// Code scanning matches files by their path from the repository's root, where CI runs us.
fn uri(file: &str) -> String {
    let path = from_here(Path::new(file));
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED_IN_PATH))
}
