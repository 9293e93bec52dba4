//! YAML and JSON, read as kubectl reads them, with the place of every field kept.

mod config;
mod decode;
mod edit;
mod helm;
mod manifest;
mod parse;
mod scalar;
mod source;
mod split;
mod syntax;
mod tabs;
mod tokens;
mod tree;

use std::fmt;

use slicegate_kit::Code;

pub use config::{read_config, read_value};
pub use decode::decode_text;
pub use edit::{Change, Edit, Editor};
pub use manifest::Manifest;
pub use source::{Location, Position, Source};

/// The deepest nesting of maps and lists.
pub const MAX_DEPTH: usize = 128;

/// The largest file, with its aliases expanded.
pub const MAX_INPUT_BYTES: usize = 512 << 20;

/// Why a file, or one document in it, cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    /// The name of the [`Source`].
    pub file: String,
    pub location: Option<Box<Location>>,
    /// A sentence that names the cause.
    pub problem: String,
    /// A sentence that says what to change.
    pub fix: Option<String>,
    /// The document is well-formed and does not try to be a Kubernetes object, as Helm values.
    pub is_other_yaml: bool,
}

/// Something that kubectl accepts in silence, but that the author may not have meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadWarning {
    pub location: Location,
    pub problem: String,
}

impl ReadError {
    /// An error of the whole file.
    pub fn new(file: &str, problem: impl Into<String>) -> Self {
        let (file, problem) = (file.into(), problem.into());
        Self { file, location: None, problem, fix: None, is_other_yaml: false }
    }

    /// The error of a file that is longer than [`MAX_INPUT_BYTES`].
    pub fn too_large(file: &str) -> Self {
        let problem = format!("The file is past the limit of {} MiB.", MAX_INPUT_BYTES >> 20);
        Self::new(file, problem).with_fix("Split it.")
    }

    pub fn code(&self) -> Code {
        crate::codes::of_error(self)
    }

    #[must_use]
    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(Location { start, .. }) = self.location.as_deref() {
            write!(f, ":{}:{}", start.line, start.column)?;
        }
        write!(f, ": {}", self.problem)?;
        self.fix.iter().try_for_each(|fix| write!(f, " {fix}"))
    }
}

impl std::error::Error for ReadError {}
