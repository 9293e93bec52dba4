//! The smallest edit that gives a field a value, in the style of what is around it.

use std::ops::Range;

use serde_json::Value;
use slicegate_kit::FieldPath;

use super::EditError;
use super::raw::Edit;
use crate::read::Source;
use crate::read::scalar::{self, ScalarForm};
use crate::read::tree::{NodeId, NodeKind, Tree};

/// A key and its value, as written.
type WrittenEntry = (Range<usize>, Range<usize>);

pub fn set(
    source: &Source,
    tree: &Tree,
    root: NodeId,
    path: &FieldPath,
    value: &Value,
) -> Result<Edit, EditError> {
    let (text, mut key, mut node) = (source.text(), None, root);
    let mut segments = path.segments().peekable();
    loop {
        if tree.is_shared(node) {
            return Err(EditError::Shared { line: source.locate(tree.bytes(node)).start.line });
        }
        let Some(segment) = segments.next() else {
            return replace(text, tree, key, node, value).ok_or(EditError::Layout);
        };
        (key, node) = match (tree.child(node, &segment), tree.kind(node), segments.peek()) {
            (Some(child), ..) => child,
            (None, NodeKind::Map(_), None) => {
                return insert(text, tree, node, &segment, value).ok_or(EditError::Layout);
            }
            _ => return Err(EditError::Layout),
        };
    }
}

fn replace(
    text: &str,
    tree: &Tree,
    key: Option<NodeId>,
    node: NodeId,
    value: &Value,
) -> Option<Edit> {
    let bytes = tree.bytes(node);
    let written = text.get(bytes.clone())?;
    match (tree.kind(node), value) {
        (NodeKind::List(_) | NodeKind::Map(_), _) => None,
        (NodeKind::Null, _) if !["~", "null", "Null", "NULL"].contains(&written) => {
            let key = tree.bytes(key?).end;
            let at = key + text[key..].find(':')? + 1;
            Some(Edit { bytes: at..at, text: format!(" {}", spell(value, false)) })
        }
        // Only the text changes, inside whatever quotes or block it has.
        (NodeKind::Text(old), Value::String(new))
            if is_plain(new)
                && !old.is_empty()
                && !old.contains('\n')
                && written.contains(&**old) =>
        {
            let at = bytes.start + written.find(&**old)?;
            Some(Edit { bytes: at..at + old.len(), text: new.clone() })
        }
        _ if written.contains('\n') => None,
        _ => Some(Edit { bytes, text: spell(value, written.starts_with(['"', '\''])) }),
    }
}

fn insert(text: &str, tree: &Tree, map: NodeId, key: &str, value: &Value) -> Option<Edit> {
    let NodeKind::Map(entries) = tree.kind(map) else { return None };
    let start = tree.bytes(map).start;
    let is_flow = text[start..].starts_with('{');
    // Entries that `<<` brought in are written elsewhere.
    let own = entries.iter().filter(|(key, value)| {
        let key = tree.bytes(*key).start;
        key >= start && !tree.is_merged(*value) && (is_flow || indentation(text, key).is_some())
    });
    let on_one_line = own.clone().filter(|(key, value)| {
        let is_scalar =
            !matches!(tree.kind(*value), NodeKind::List(_) | NodeKind::Map(_) | NodeKind::Null);
        let written = text.get(tree.bytes(*key).end..tree.bytes(*value).end);
        is_scalar && written.is_some_and(|written| !written.contains('\n'))
    });
    // `completions` goes after `parallelism`, and a count after the other counts.
    let neighbour = on_one_line.max_by_key(|(_, node)| {
        let found = tree.value(*node);
        (found == *value, found.is_number() == value.is_number())
    });
    let bytes = |(key, value): &(NodeId, NodeId)| (tree.bytes(*key), tree.bytes(*value));
    let first = own.map(bytes).min_by_key(|(key, _)| key.start);
    if is_flow {
        Some(in_flow(text, start, neighbour.map(bytes), first, key, value))
    } else {
        in_block(text, neighbour.map(bytes), first, key, value)
    }
}

fn in_block(
    text: &str,
    after: Option<WrittenEntry>,
    first: Option<WrittenEntry>,
    key: &str,
    value: &Value,
) -> Option<Edit> {
    let entry = format!("{}: {}", spell(&key.into(), false), spell(value, false));
    let (at, text) = match after {
        Some((key, value)) => {
            let end = text[value.end..].find('\n').map_or(text.len(), |rest| value.end + rest);
            (end, format!("\n{}{entry}", indentation(text, key.start)?))
        }
        None => {
            let at = first?.0.start;
            (at, format!("{entry}\n{}", indentation(text, at)?))
        }
    };
    Some(Edit { bytes: at..at, text })
}

fn in_flow(
    text: &str,
    start: usize,
    after: Option<WrittenEntry>,
    first: Option<WrittenEntry>,
    key: &str,
    value: &Value,
) -> Edit {
    // An empty map may be JSON's, and JSON is YAML too.
    let model = after.as_ref().or(first.as_ref()).map(|(key, _)| key.clone());
    let is_json = model.as_ref().is_none_or(|key| text[key.start..].starts_with('"'));
    let is_tight = model.as_ref().is_some_and(|key| is_json && !text[key.end..].starts_with(": "));
    let space = if is_tight { "" } else { " " };
    let entry = format!("{}:{space}{}", spell(&key.into(), is_json), spell(value, is_json));
    let comma = match model.and_then(|key| own_line(text, key.start)) {
        Some(indentation) => format!(",\n{indentation}"),
        None => format!(",{space}"),
    };
    let (at, text) = match (after, first) {
        (Some((_, value)), _) => (value.end, comma + &entry),
        (_, Some((key, _))) => (key.start, entry + &comma),
        _ if text[start + 1..].trim_start().starts_with('}') => (start + 1, entry),
        _ => (start + 1, entry + &comma),
    };
    Edit { bytes: at..at, text }
}

/// What precedes `at` on its line, if that is only white space.
fn own_line(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    before.ends_with('\n').then(|| &text[before.len()..at])
}

/// The spaces that reach the column of a block's key.
fn indentation(text: &str, key: usize) -> Option<String> {
    let before = text[..key].trim_end_matches([' ', '-']);
    (before.is_empty() || before.ends_with('\n')).then(|| " ".repeat(key - before.len()))
}

fn spell(value: &Value, in_quotes: bool) -> String {
    match value {
        Value::String(text) if !in_quotes && is_plain(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Whether the text is itself in every style of scalar.
fn is_plain(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
        && matches!(scalar::resolve(text.into(), ScalarForm::Word), Ok(NodeKind::Text(_)))
}
