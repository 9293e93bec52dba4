//! What a check says of a slice.

use slicegate_kit::Code;

use crate::report::{SliceCause, State};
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
    /// The policy that says so, where it is not one of doctor's own checks.
    pub policy: Option<String>,
    /// Stands for the message and the advice where those may name another namespace's workloads.
    pub discreet: Option<Wording>,
}

#[derive(Clone)]
pub(crate) struct Wording {
    pub message: String,
    pub fix: String,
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
    pub fn is_stuck_for(&self, codes: &[Code]) -> bool {
        matches!(self, Self::Stuck(causes) if causes.iter().any(|it| codes.contains(&it.code)))
    }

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
            policy: None,
            discreet: None,
        }
    }

    pub fn alike(self, likeness: &'static str) -> Self {
        Self { likeness: Some(likeness), ..self }
    }

    pub fn since(self, time: Option<i64>) -> Self {
        Self { onset: time.map_or(Onset::Unknown, Onset::At), ..self }
    }

    pub fn of_policy(self, policy: &str) -> Self {
        Self { policy: Some(policy.into()), ..self }
    }

    pub fn discreetly(self, message: Option<String>, fix: &str) -> Self {
        Self { discreet: message.map(|message| Wording { message, fix: fix.into() }), ..self }
    }

    /// As the slice's own namespace may be told.
    pub fn for_tenant(&self) -> SliceCause {
        let Wording { message, fix } = self.discreet.clone().unwrap_or_else(|| {
            let Advice { fix, ends, .. } = &self.advice;
            let fix = if ends.is_empty() { fix.clone() } else { format!("{fix} That ends {ends}") };
            Wording { message: self.message.clone(), fix }
        });
        SliceCause { code: self.code.clone(), message, fix }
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
