//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use slicegate_kit::Severity;

use crate::cli::diagnostic::Diagnostic;

/// The rule of findings that come from reading a file, and from no policy.
const INPUT_RULE: &str = "input";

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
        let rule = diagnostic.policy.unwrap_or(INPUT_RULE);
        let sentences = [Some(&*diagnostic.problem), diagnostic.fix, diagnostic.remark.as_deref()];
        let text = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let locations = diagnostic.file.iter().map(|file| {
            let mut place = json!({"artifactLocation": {"uri": uri(file)}});
            if let Some(location) = &diagnostic.location {
                place["region"] = json!({
                    "startLine": location.start.line,
                    "startColumn": location.start.column,
                    "endLine": location.end.line,
                    "endColumn": location.end.column,
                });
            }
            json!({"physicalLocation": place})
        });
        self.results.push(json!({
            "ruleId": rule,
            "level": level,
            "message": {"text": text},
            "locations": locations.collect::<Value>(),
        }));
        self.rules.insert(rule.into());
    }

    pub fn to_json(&self) -> Value {
        let rules = self.rules.iter().map(|id| {
            let text = match id.as_str() {
                INPUT_RULE => "The manifest is unreadable or ambiguous".into(),
                policy => format!("The admission policy {policy} objects"),
            };
            json!({"id": id, "shortDescription": {"text": text}})
        });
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

/// Code scanning matches files by their path from the repository's root, where CI runs us.
fn uri(file: &str) -> String {
    let (path, here) = (Path::new(file), std::env::current_dir().unwrap_or_default());
    let path = path.strip_prefix(&here).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
    let mut uri = String::from(if path.is_absolute() { "file://" } else { "" });
    for byte in path.to_string_lossy().bytes() {
        match byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            true => uri.push(byte.into()),
            false => uri += &format!("%{byte:02X}"),
        }
    }
    uri
}
