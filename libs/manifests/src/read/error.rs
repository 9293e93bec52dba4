use std::fmt;

use slicegate_kit::Code;

use super::{Location, MAX_INPUT_BYTES, MAX_OBJECTS};
use crate::codes;

/// Why a file, or one document in it, cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    pub kind: ReadErrorKind,
    /// The name of the [`Source`](super::Source).
    pub file: String,
    pub location: Option<Box<Location>>,
    /// A sentence that names the cause.
    pub problem: String,
    /// A sentence that says what to change.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadErrorKind {
    /// Its bytes could not be had.
    Io,
    NotText,
    Syntax,
    Limit,
    /// It is well-formed and does not try to be a Kubernetes object, as Helm values.
    OtherYaml,
    /// It looks like a Kubernetes object, but does not say of which type.
    Untyped,
    WrongType,
    /// A file of settings that has none.
    Empty,
    /// It was read, and is of no use for what it was given for.
    Unusable,
}

impl ReadError {
    /// An error of the whole file.
    pub fn new(kind: ReadErrorKind, file: &str, problem: impl Into<String>) -> Self {
        Self { kind, file: file.into(), location: None, problem: problem.into(), fix: None }
    }

    /// The error of a file that is longer than [`MAX_INPUT_BYTES`].
    pub fn too_large(file: &str) -> Self {
        let problem = format!("The file is past the limit of {} MiB.", MAX_INPUT_BYTES >> 20);
        Self::new(ReadErrorKind::Limit, file, problem).with_fix("Split it.")
    }

    pub(super) fn too_many(file: &str) -> Self {
        let problem = format!("The file is past the limit of {MAX_OBJECTS} documents or objects.");
        Self::new(ReadErrorKind::Limit, file, problem).with_fix("Split it.")
    }

    pub fn code(&self) -> Code {
        match self.kind {
            ReadErrorKind::Io => codes::UNREADABLE_FILE,
            ReadErrorKind::NotText => codes::NOT_TEXT,
            ReadErrorKind::Syntax => codes::SYNTAX,
            ReadErrorKind::Limit => codes::INPUT_LIMIT,
            ReadErrorKind::OtherYaml | ReadErrorKind::Untyped => codes::NOT_AN_OBJECT,
            ReadErrorKind::WrongType => codes::WRONG_TYPE,
            ReadErrorKind::Empty | ReadErrorKind::Unusable => codes::CANNOT_CHECK,
        }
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
