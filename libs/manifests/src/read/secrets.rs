//! What must not be quoted. It goes by the text alone, as a broken document has no fields.

use std::ops::Range;

use super::Source;

/// Parts of the names of keys, flags and variables that hold credentials.
const WORDS: [&str; 10] = [
    "passw",
    "secret",
    "token",
    "credential",
    "authorization",
    "_key",
    "apikey",
    "api-key",
    "access-key",
    "private-key",
];

/// How far from a variable's value its name is looked for.
const NEARBY_BYTES: usize = 200;

/// The documents that hold a Secret or a kubeconfig, or that do not say what they are.
pub(super) fn documents(source: &Source) -> Vec<Range<usize>> {
    let all = source.documents().iter().map(|document| document.span.bytes.clone());
    all.filter(|bytes| is_secret(&source.text()[bytes.clone()])).collect()
}

fn is_secret(document: &str) -> bool {
    let is_in_word = |next: char| next.is_ascii_alphanumeric();
    let word_after = |(at, key): (usize, &str)| {
        let rest = &document[at + key.len()..];
        let is_whole = !document[..at].ends_with(is_in_word) && !rest.starts_with(is_in_word);
        is_whole.then(|| rest.split(|next| !is_in_word(next)).find(|word| !word.is_empty()))?
    };
    let mut kinds = document.match_indices("kind").filter_map(word_after).peekable();
    kinds.peek().is_none()
        || kinds.any(|kind| kind == "Config" || kind.to_lowercase().contains("secret"))
        || document.contains("stringData")
}

/// Whether that part of a line looks like a password in any other object.
pub(super) fn names_a_credential(text: &str, bytes: Range<usize>) -> bool {
    let names = |part: &str| WORDS.iter().any(|word| part.to_lowercase().contains(word));
    let line = &text[bytes.clone()];
    let above =
        &text[text.floor_char_boundary(bytes.start.saturating_sub(NEARBY_BYTES))..bytes.start];
    let below = &text[bytes.end..text.floor_char_boundary(bytes.end + NEARBY_BYTES)];
    let mut beside = above.rsplit('\n').take(2).chain(below.split('\n').take(2));
    // A variable's value has its name beside it, and so has a flag's in a list of arguments.
    let is_value =
        line.contains("value") || !line.contains(": ") && !line.trim_end().ends_with(':');
    let has_login = line.split_once("://").is_some_and(|(_, address)| address.contains('@'));
    names(line) || has_login || is_value && beside.any(names)
}
