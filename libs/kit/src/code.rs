use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{FieldPath, Finding, Severity};

/// Names one kind of fault, in kebab-case. Users put codes in flags and annotations, so a code
/// that is replaced still names its successor.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[serde(transparent)]
pub struct Code(Cow<'static, str>);

/// The note of a policy that did not look at the object.
pub const SKIPPED: Code = Code::new("skipped");
/// The note of a mutating policy that checked the object and had nothing to change.
pub const ALREADY_RIGHT: Code = Code::new("already-right");
pub const WRONG_TYPE: Code = Code::new("wrong-type");

/// Codes that users may have stored, each with the code that some or all of its findings have now.
const SUCCESSORS: [(&str, &str); 4] = [
    ("coordinator-unreachable", "multislice-unsupported"),
    ("copied-from-pod", "multislice-variables"),
    ("sub-slice", "no-queue"),
    ("topology-missing", "topology-choice"),
];

impl Code {
    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a user who names that code means this one.
    pub fn is_named_by(&self, name: &str) -> bool {
        name == self.as_str() || SUCCESSORS.contains(&(name, self.as_str()))
    }

    pub fn finding(
        self,
        severity: Severity,
        path: &FieldPath,
        problem: impl Into<String>,
    ) -> Finding {
        Finding::of(Some(self), severity, path, problem.into())
    }

    pub fn error(self, path: &FieldPath, problem: impl Into<String>) -> Finding {
        self.finding(Severity::Error, path, problem)
    }

    pub fn warning(self, path: &FieldPath, problem: impl Into<String>) -> Finding {
        self.finding(Severity::Warning, path, problem)
    }

    pub fn note(self, problem: impl Into<String>) -> Finding {
        self.finding(Severity::Note, &FieldPath::default(), problem)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
