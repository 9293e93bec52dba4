//! The comments with which `helm template` names the origin of each document.

use std::ops::Range;

#[derive(Debug)]
pub(super) struct Rendered {
    /// The template's path, which starts with the chart's name.
    pub name: Range<usize>,
    /// The rest of the document.
    pub output: Range<usize>,
}

const COMMENT: &str = "# Source: ";

/// Only a document's first line counts: further down, the words may be a script's.
pub(super) fn find(text: &str) -> Vec<Rendered> {
    let (mut found, mut start) = (Vec::new(), 0);
    for document in text.split("\n---\n") {
        let (end, body) = (start + document.len(), document.trim_start_matches("---\n"));
        let name = body.strip_prefix(COMMENT).and_then(|rest| rest.lines().next());
        if let Some(name) = name.map(str::trim_end).filter(|name| name.contains("/templates/")) {
            let at = end - body.len() + COMMENT.len();
            found.push(Rendered { name: at..at + name.len(), output: at + name.len()..end });
        }
        start = end + "\n---\n".len();
    }
    found
}
