//! YAML and JSON, read as kubectl reads them, with the place of every field kept.

mod config;
mod decode;
mod edit;
mod error;
mod helm;
mod indentation;
mod manifest;
mod parse;
mod scalar;
mod secrets;
mod source;
mod split;
mod syntax;
mod tabs;
mod tokens;
mod tree;
mod unclosed;

pub use config::{read_config, read_value};
pub use decode::decode_text;
pub use edit::{EditError, Editor, FieldChange};
pub use error::{ReadError, ReadErrorKind};
pub use manifest::Manifest;
pub use source::{Location, Position, Source};

/// The deepest nesting of maps and lists.
pub const MAX_DEPTH: usize = 128;

/// The largest file, with its aliases expanded.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// The most documents in a file, and the most objects. Each can leave a finding to be kept.
const MAX_OBJECTS: usize = 250_000;
