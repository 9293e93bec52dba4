//! What a check says of a slice.

use slicegate_kit::Code;

use crate::report::State;
use crate::snapshot::Pod;

#[derive(Clone)]
pub(crate) enum SliceVerdict<'a> {
    /// No fault. The text says what the slice waits for.
    Fine(State, String),
    Stuck(Vec<Cause<'a>>),
    /// Stuck for a fault of its whole group or workload, which is reported there.
    Explained(Code),
}

/// Slices of one workload with the same code and message share one finding, so a message names
/// its slice only where the fault is that slice's alone.
#[derive(Clone)]
pub(crate) struct Cause<'a> {
    pub code: Code,
    pub message: String,
    pub pods: Vec<&'a Pod>,
    pub advice: Advice,
    /// It is one finding even for slices of different workloads.
    pub is_shared: bool,
    /// Causes with the same code and likeness are one finding, even if their messages differ.
    pub likeness: Option<&'static str>,
    pub onset: Onset,
}

/// When a fault began.
#[derive(Clone, Copy)]
pub(crate) enum Onset {
    /// When the slice last moved on.
    WithSlice,
    At(i64),
    Unknown,
}

#[derive(Clone, Default)]
pub(crate) struct Advice {
    pub fix: String,
    pub command: String,
    pub ends: String,
}

impl SliceVerdict<'_> {
    pub fn starting(detail: impl Into<String>) -> Self {
        Self::Fine(State::Starting, detail.into())
    }
}

impl<'a> Cause<'a> {
    pub fn new(code: Code, pods: &[&'a Pod], message: String, advice: impl Into<Advice>) -> Self {
        let (pods, advice) = (pods.to_vec(), advice.into());
        Self {
            code,
            message,
            pods,
            advice,
            is_shared: false,
            likeness: None,
            onset: Onset::WithSlice,
        }
    }

    pub fn alike(self, likeness: &'static str) -> Self {
        Self { likeness: Some(likeness), ..self }
    }

    pub fn since(self, time: Option<i64>) -> Self {
        Self { onset: time.map_or(Onset::Unknown, Onset::At), ..self }
    }

    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }
}

impl<'a> From<Cause<'a>> for SliceVerdict<'a> {
    fn from(cause: Cause<'a>) -> Self {
        Self::Stuck(vec![cause])
    }
}

impl Advice {
    /// A command that destroys nothing.
    pub fn run(fix: impl Into<String>, command: String) -> Self {
        Self { fix: fix.into(), command, ends: String::new() }
    }
}

impl From<String> for Advice {
    fn from(fix: String) -> Self {
        Self { fix, ..Self::default() }
    }
}

impl From<&str> for Advice {
    fn from(fix: &str) -> Self {
        fix.to_owned().into()
    }
}
