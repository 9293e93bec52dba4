//! Cuts a file into documents before parsing, as kubectl does, so that one broken document
//! does not hide the others.

use std::ops::Range;

use serde::de::IgnoredAny;

/// How far a comment with a tab may be above the YAML that it spoils.
const MAX_LOOKAHEAD_LINES: usize = 100;

pub(super) struct Part {
    pub bytes: Range<usize>,
    pub is_json: bool,
}

/// The documents that hold more than comments, without their markers.
pub(super) fn documents(text: &str) -> Vec<Part> {
    let mut documents = Vec::new();
    let (mut offset, mut start) = (0, None);
    for line in text.split_inclusive('\n') {
        let after_marker = ["---", "..."].iter().find_map(|marker| line.strip_prefix(marker));
        let after_marker =
            after_marker.filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\n', '#']));
        if after_marker.is_some()
            && let Some(start) = start.take()
        {
            push_values(text, start..offset, &mut documents);
        }
        let content = after_marker.unwrap_or(line);
        let trimmed = content.trim_start_matches([' ', '\t', '\n']);
        let is_blank = trimmed.is_empty() || trimmed.starts_with('#') || line.starts_with('%');
        // kubectl refuses a tab before a comment too, so that has to be part of a document.
        let has_tab = after_marker.is_none() && line[..line.len() - trimmed.len()].contains('\t');
        if start.is_none() && (!is_blank || has_tab && !is_before_json(&text[offset..])) {
            start = Some(offset + line.len() - content.len());
        }
        offset += line.len();
    }
    if let Some(start) = start {
        push_values(text, start..offset, &mut documents);
    }
    documents
}

fn is_before_json(rest: &str) -> bool {
    let mut lines = rest.lines().map(str::trim_start).take(MAX_LOOKAHEAD_LINES);
    lines
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .is_none_or(|line| line.starts_with(['{', '[']))
}

/// JSON values need no marker between them: `jq` and `kubectl -o json` print them in a row.
fn push_values(text: &str, range: Range<usize>, documents: &mut Vec<Part>) {
    let mut start = range.start;
    while text[start..range.end].trim_start().starts_with(['{', '[']) {
        let rest = &text[start..range.end];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { break };
        let end = start + values.byte_offset();
        documents.push(Part { bytes: start..end, is_json: true });
        start = end;
    }
    if !text[start..range.end].trim().is_empty() {
        documents.push(Part { bytes: start..range.end, is_json: false });
    }
}
