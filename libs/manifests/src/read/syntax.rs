//! A parser stops where it can go no further, which is often past the mistake. This finds the
//! mistake, and says it in plain words.

use std::ops::Range;

use serde_saphyr::granit_parser::ErrorKind;

use super::indentation::{indentation, other_suspects};
use super::tokens::{SyntaxError, Token, Tokens};
use super::unclosed;

pub(super) const TEMPLATE_FIX: &str =
    "If this is a template, render it first, as with `helm template`.";

/// Text that is copied from a web page often has these for spaces.
pub(super) const NO_BREAK_SPACE: char = '\u{a0}';

/// Each trial of a colon parses the document again.
const MAX_TRIALS: usize = 4;

pub(super) struct Mistake {
    /// In the document.
    pub bytes: Range<usize>,
    pub cause: String,
    pub fix: Option<&'static str>,
    /// Where the lines above start whose indentation could as well be the mistake.
    pub above: Vec<usize>,
}

impl Mistake {
    fn new(bytes: Range<usize>, cause: &str, fix: Option<&'static str>) -> Self {
        Self { bytes, cause: cause.into(), fix, above: Vec::new() }
    }

    pub fn tab(at: usize) -> Self {
        Self::new(
            at..at + 1,
            "this line is indented with a tab",
            Some("Indent with spaces, not tabs."),
        )
    }
}

const INDENTATION: (&str, &str) = (
    "this line's indentation matches no level above it",
    "Line it up with the keys or the dashes that it belongs with.",
);
const SECOND_COLON: (&str, &str) = (
    "this colon is inside a value",
    "If it ends a key, line the key up with its neighbours. If it is text, quote the value.",
);
const AFTER_QUOTE: (&str, &str) = (
    "there is more text after the closing quote",
    "Put the whole value in one pair of quotes, and look for a quote left open above.",
);
const NO_COMMA: (&str, &str) = ("a comma or a closing bracket is missing before this", "Add it.");

/// Our cause and fix, for the errors that people meet.
fn plain_words(kind: &ErrorKind) -> Option<(&'static str, &'static str)> {
    use ErrorKind::*;
    Some(match kind {
        _ if is_of_indentation(kind) => INDENTATION,
        MappingValueNotAllowed | InvalidColonPlacement => SECOND_COLON,
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => AFTER_QUOTE,
        ExpectedFlowMappingSeparator | ExpectedFlowSequenceSeparator => NO_COMMA,
        SimpleKeyExpected => ("this line is no key with a value", "Write it as `key: value`."),
        UnclosedQuotedScalar => ("this quote is never closed", "Close it."),
        UnclosedFlowCollection { .. } => ("this bracket is never closed", "Close it."),
        UnknownAnchor => ("this alias names no anchor above it", "If it is text, quote it."),
        UnknownQuotedScalarEscape => {
            ("this string has an unknown escape", "Write \\\\, or use single quotes.")
        }
        BlockSequenceEntryNotAllowed => {
            ("a list item cannot start here", "Give it a line of its own.")
        }
        _ => return None,
    })
}

fn is_of_indentation(kind: &ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(
        kind,
        ExpectedBlockMappingKey
            | ExpectedBlockSequenceEntry
            | ExpectedDocumentStart
            | InvalidIndentation
            | InvalidBlockScalarIndent
            | InvalidFlowScalarIndent
            | InvalidQuotedScalarIndent
    )
}

fn is_of_tab(kind: &ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(
        kind,
        TabNotAllowed
            | TabInBlockIndentation
            | TabAtBlockScalarStart
            | TabInIndentation
            | TabInPlainScalar
    )
}

/// `last` is the last token that the parser gave: the mistake is not before its line.
pub(super) fn explain(document: &str, last: usize, error: &SyntaxError) -> Mistake {
    let at =
        document.floor_char_boundary(error.at.min(document.trim_end().len().saturating_sub(1)));
    let (start, line) = line_at(document, at);
    let cause = error.kind.to_string();
    let as_parsed =
        |cause: &str, fix| Mistake::new(at..document.ceil_char_boundary(at + 1), cause, fix);
    if let Some(tab) = tab(start, line) {
        return tab;
    }
    if line.contains("{{") {
        return as_parsed(&cause, Some(TEMPLATE_FIX));
    }
    if line.trim_start().starts_with('`') {
        return as_parsed(&cause, Some("Remove the Markdown fence."));
    }
    // Where brackets do not add up, the parser blames the outermost.
    let is_of_bracket = matches!(error.kind, ErrorKind::UnclosedFlowCollection { .. });
    if let Some(opener) =
        unclosed::find(document).filter(|opener| is_of_bracket || *opener <= start + line.len())
    {
        let what = if document[opener..].starts_with(['[', '{']) { "bracket" } else { "quote" };
        let is_template = line_at(document, opener).1.contains("{{");
        let fix = if is_template { TEMPLATE_FIX } else { "Close it." };
        return Mistake::new(
            opener..opener + 1,
            &format!("this {what} is never closed"),
            Some(fix),
        );
    }
    let suspects = || lines(document, last.min(at), start + line.len());
    let colons = suspects().filter_map(|(start, line)| bare_key(start, line)).take(MAX_TRIALS);
    let mut colons =
        colons.filter(|(key, _)| is_mended_by_colon(document, key, start + line.len()));
    if let Some((bytes, fix)) = colons.next() {
        return Mistake::new(bytes, "this key lacks its colon and space", Some(fix));
    }
    // The parser blames the value that a line with a tab seems to continue.
    let below = lines(document, at, document.len()).take_while(|_| is_of_tab(&error.kind));
    if let Some(tab) = suspects().chain(below).find_map(|(start, line)| tab(start, line)) {
        return tab;
    }
    let Some((words, fix)) = plain_words(&error.kind) else { return as_parsed(&cause, None) };
    let is_first_colon = line.find(':').is_some_and(|colon| start + colon == at);
    let is_misaligned = is_of_indentation(&error.kind)
        || is_first_colon
            && matches!(
                error.kind,
                ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement
            );
    let above = other_suspects(&document[..start], line).into_iter().filter(|_| is_misaligned);
    Mistake { above: above.collect(), ..as_parsed(words, Some(fix)) }
}

fn line_at(text: &str, at: usize) -> (usize, &str) {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    (start, text[start..].lines().next().unwrap_or_default())
}

/// The lines from that of `from` to `end`, each with its offset.
fn lines(text: &str, from: usize, end: usize) -> impl Iterator<Item = (usize, &str)> {
    let start = line_at(text, text.floor_char_boundary(from)).0;
    text[start..end]
        .split('\n')
        .scan(start, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)))
}

fn tab(start: usize, line: &str) -> Option<Mistake> {
    Some(Mistake::tab(start + indentation(line).find('\t')?))
}

/// The first word of a line that has no `key:`, and what to do if it is a key.
fn bare_key(start: usize, line: &str) -> Option<(Range<usize>, &'static str)> {
    let indent = indentation(line).len();
    let text = line[indent..].trim_end();
    let length = match text.chars().next()? {
        quote @ ('"' | '\'') => text[1..].find(quote)? + 2,
        first if first.is_alphanumeric() || "<_$".contains(first) => {
            text.find([' ', '\t', ':', '=']).unwrap_or(text.len())
        }
        _ => return None,
    };
    let after = text[length..].trim_start_matches(' ');
    let fix = match after.strip_prefix(':') {
        Some(value) if value.is_empty() || value.starts_with([' ', '\t']) => return None,
        Some(_) => "Put a space after the colon.",
        None => "Put a colon after the key, as in `key: value`.",
    };
    Some((start + indent..start + indent + length, fix))
}

/// Whether the parser gets past `stop` once the key has its colon.
fn is_mended_by_colon(document: &str, key: &Range<usize>, stop: usize) -> bool {
    let value = document[key.end..].trim_start_matches([':', '=']);
    let trial = [&document[..key.end], ": ", value].concat();
    let stop = stop + trial.len() - document.len().min(stop + trial.len());
    let mut tokens = Tokens::new(&trial, false);
    loop {
        match tokens.next() {
            Err(error) => return error.at > stop,
            Ok((Token::End, Range { start: 0, end: 0 })) => return true,
            Ok((_, bytes)) if bytes.start > stop => return true,
            Ok(_) => {}
        }
    }
}
