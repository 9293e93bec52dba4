//! The codes of what the reader finds.

use slicegate_kit::Code;
pub use slicegate_kit::code::WRONG_TYPE;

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
