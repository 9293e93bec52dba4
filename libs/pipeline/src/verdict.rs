use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use slicegate_kit::code::SKIPPED;
use slicegate_kit::{Code, FieldPath, Finding, Severity};

const POLICY_FAILED: Code = Code::new("policy-failed");

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Protect,
    /// Denies and changes nothing, and warns of what it would have done.
    Monitor,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Protect => "protect",
            Self::Monitor => "monitor",
        }
    }
}

/// What one policy said. In monitor mode too, this is what it would have done.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub policy: Arc<str>,
    pub mode: Mode,
    pub denial: Option<String>,
    pub code: Option<u16>,
    /// The denial comes from a fault of the module, not from its judgement.
    pub failed: bool,
    pub warnings: Vec<String>,
    /// The denial and the warnings with their places, and the policy's notes.
    pub findings: Vec<Finding>,
    /// A JSON Patch that is not empty.
    pub patch: Option<String>,
    pub audit_annotations: BTreeMap<String, String>,
    pub counters: Vec<(String, u32)>,
    /// The fields of the pod that it rests on, if the policy gave it at a glance.
    pub glanced: Vec<FieldPath>,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VerdictClass {
    Allowed,
    Mutated,
    Denied,
    Failed,
}

impl VerdictClass {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Mutated => "mutated",
            Self::Denied => "denied",
            Self::Failed => "error",
        }
    }
}

impl Verdict {
    pub fn ruling(&self) -> VerdictClass {
        match (&self.denial, &self.patch) {
            _ if self.failed => VerdictClass::Failed,
            (Some(_), _) => VerdictClass::Denied,
            (None, Some(_)) => VerdictClass::Mutated,
            (None, None) => VerdictClass::Allowed,
        }
    }

    /// The denial of a policy that could not judge. `fault` follows its name, as in `crashed: …`.
    pub fn failure(policy: Arc<str>, mode: Mode, fault: &dyn Display) -> Self {
        let message = format!("policy {policy} {fault}");
        Self {
            findings: vec![POLICY_FAILED.error(&FieldPath::default(), &message)],
            denial: Some(message),
            code: Some(500),
            failed: true,
            policy,
            mode,
            ..Self::default()
        }
    }

    /// Whether the policy looked at the object, and did not pass over it.
    pub fn has_checked(&self) -> bool {
        self.ruling() != VerdictClass::Allowed || !self.findings.iter().any(is_skip)
    }

    pub(crate) fn monitor_warnings(&self) -> Vec<String> {
        let warn = |what: &str| format!("policy {} (monitor mode) would {what}", self.policy);
        match (self.mode, &self.denial, &self.patch) {
            (Mode::Monitor, Some(denial), _) => {
                denial.lines().map(|line| warn(&format!("deny: {line}"))).collect()
            }
            (Mode::Monitor, None, Some(_)) => vec![warn("change this object")],
            _ => Vec::new(),
        }
    }
}

/// A module without codes has no other kind of note.
pub(crate) fn is_skip(finding: &Finding) -> bool {
    finding.severity == Severity::Note && finding.code.as_ref().is_none_or(|code| *code == SKIPPED)
}
