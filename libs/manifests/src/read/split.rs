//! Cuts a file into documents before parsing, as kubectl does, so that one broken document
//! does not hide the others.

use std::iter;
use std::ops::Range;

use serde::de::IgnoredAny;

/// How far a comment with a tab may be above the YAML that it spoils.
const MAX_LOOKAHEAD_LINES: usize = 100;

#[derive(Clone, Debug)]
pub(super) struct DocumentSpan {
    pub bytes: Range<usize>,
    pub is_json: bool,
}

/// The documents that hold more than comments, without their markers.
pub(super) fn documents(text: &str) -> impl Iterator<Item = DocumentSpan> {
    between_markers(text).flat_map(|range| values(text, range))
}

fn between_markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut offset, mut start) = (0, None);
    iter::from_fn(move || {
        loop {
            offset += if start.is_some() {
                before_marker(&text[offset..])
            } else {
                blank_lines(&text[offset..])
            };
            let Some(line) = text[offset..].split_inclusive('\n').next() else { break };
            let after_marker = ["---", "..."].iter().find_map(|marker| line.strip_prefix(marker));
            let after_marker = after_marker
                .filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\n', '#']));
            let ended = start.take_if(|_| after_marker.is_some()).map(|start| start..offset);
            let content = after_marker.unwrap_or(line);
            let trimmed = content.trim_start_matches([' ', '\t', '\n']);
            let is_blank = trimmed.is_empty() || trimmed.starts_with('#') || line.starts_with('%');
            // kubectl refuses a tab before a comment too, so that has to be part of a document.
            let has_tab =
                after_marker.is_none() && line[..line.len() - trimmed.len()].contains('\t');
            if start.is_none() && (!is_blank || has_tab && !is_before_json(&text[offset..])) {
                start = Some(offset + line.len() - content.len());
            }
            offset += line.len();
            if ended.is_some() {
                return ended;
            }
        }
        start.take().map(|start| start..offset)
    })
}

/// The length of the lines before the next that starts as a marker does.
fn before_marker(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let is_marker =
        |at: &usize| matches!(bytes[*at..], [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..]);
    let starts = bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(at, _)| at + 1);
    iter::once(0).chain(starts).find(is_marker).unwrap_or(rest.len())
}

fn blank_lines(rest: &str) -> usize {
    rest.bytes().take_while(|byte| *byte == b'\n').count()
}

fn is_before_json(rest: &str) -> bool {
    let mut lines = rest.lines().map(str::trim_start).take(MAX_LOOKAHEAD_LINES);
    lines
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .is_none_or(|line| line.starts_with(['{', '[']))
}

/// JSON values need no marker between them: `jq` and `kubectl -o json` print them in a row.
fn values(text: &str, mut range: Range<usize>) -> impl Iterator<Item = DocumentSpan> {
    iter::from_fn(move || {
        let rest = Some(&text[range.clone()]).filter(|rest| !rest.trim_start().is_empty())?;
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let is_json =
            rest.trim_start().starts_with(['{', '[']) && matches!(values.next(), Some(Ok(_)));
        let end = if is_json { range.start + values.byte_offset() } else { range.end };
        Some(DocumentSpan { bytes: std::mem::replace(&mut range.start, end)..end, is_json })
    })
}
