//! The codes of what the reader finds.

use slicegate_kit::Code;
pub use slicegate_kit::code::WRONG_TYPE;

use crate::ReadError;

pub const UNREADABLE_FILE: Code = Code::new("unreadable-file");
pub const NOT_TEXT: Code = Code::new("not-text");
pub const SYNTAX: Code = Code::new("syntax");
pub const INPUT_LIMIT: Code = Code::new("input-limit");
pub const NOT_AN_OBJECT: Code = Code::new("not-an-object");
pub const CANNOT_CHECK: Code = Code::new("cannot-check");

pub const REPEATED_KEY: Code = Code::new("repeated-key");
pub const NO_BREAK_SPACE: Code = Code::new("no-break-space");
pub const MISSPELLED_KIND: Code = Code::new("misspelled-kind");
pub const MISSPELLED_FIELD: Code = Code::new("misspelled-field");
pub const MISPLACED_FIELD: Code = Code::new("misplaced-field");

/// How the problem of a `ReadError` opens. Other programs build that struct from its fields, so it
/// cannot gain one for the code.
const OPENINGS: [(&str, Code); 14] = [
    ("The file cannot be read", UNREADABLE_FILE),
    ("The path cannot be read", UNREADABLE_FILE),
    ("The file is compressed", NOT_TEXT),
    ("YAML and JSON do not allow", NOT_TEXT),
    ("This value holds bytes", NOT_TEXT),
    ("This is not valid YAML", SYNTAX),
    ("This alias is inside", SYNTAX),
    ("This !!binary value", SYNTAX),
    ("A key cannot be", SYNTAX),
    ("<< takes a map", SYNTAX),
    ("This is not a Kubernetes object", NOT_AN_OBJECT),
    ("The object has no", NOT_AN_OBJECT),
    ("items must be a list", NOT_AN_OBJECT),
    ("This cannot be", CANNOT_CHECK),
];

/// Phrases of the problems that open with a field or a value.
const PHRASES: [(&str, Code); 3] = [
    (" past the limit of ", INPUT_LIMIT),
    (" is a number that JSON", SYNTAX),
    (", but must be ", WRONG_TYPE),
];

pub(crate) fn of_error(ReadError { problem, location, .. }: &ReadError) -> Code {
    // An error with a line is about what the file holds, so the file itself was read.
    let mut openings =
        OPENINGS.into_iter().filter(|(_, code)| location.is_none() || *code != UNREADABLE_FILE);
    let opened = openings.find(|(opening, _)| problem.starts_with(opening));
    let found = opened.or_else(|| PHRASES.into_iter().find(|(words, _)| problem.contains(words)));
    found.map_or(CANNOT_CHECK, |(_, code)| code)
}
