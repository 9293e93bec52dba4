use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::code::SKIPPED;
use crate::{Code, FieldPath};

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The object cannot work, and is denied.
    Error,
    /// The object is admitted, and the user is told.
    Warning,
    /// Why the policy left the object alone. Only the command line shows notes.
    Note,
}

/// One thing that a policy has to say.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    /// The field to look at. It may be absent from the object.
    pub path: FieldPath,
    /// Whole sentences that name the field, the value found and the arithmetic.
    pub problem: String,
    /// A whole sentence that says what to change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Every finding of a built-in policy has one. Other modules need not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mend: Option<Box<Mend>>,
    /// Set by [`Finding::withheld`].
    #[serde(skip)]
    pub public: Option<Box<PublicText>>,
    /// It would deny the object, but the object's annotation has made a warning of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waived: bool,
}

/// What an AdmissionReview says in place of a finding that quotes another object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicText(String);

/// What `slicegate fix` can do about a finding.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub enum Mend {
    /// The one right answer.
    Set {
        /// Scalars to write. A field may be absent, but not the map that holds it.
        values: Vec<(FieldPath, Value)>,
        /// A sentence on what else changes, such as the number of chips in use.
        effect: Option<String>,
    },
    /// A sentence that names the equally likely answers.
    Ambiguous(String),
}

impl Mend {
    pub fn set(path: &FieldPath, value: impl Into<Value>) -> Self {
        Self::Set { values: vec![(path.clone(), value.into())], effect: None }
    }
}

impl Finding {
    /// A denial without a code. [`Code::error`] gives one that can be explained and ignored.
    pub fn error(path: &FieldPath, problem: impl Into<String>) -> Self {
        Self::of(None, Severity::Error, path, problem.into())
    }

    /// A warning without a code.
    pub fn warning(path: &FieldPath, problem: impl Into<String>) -> Self {
        Self::of(None, Severity::Warning, path, problem.into())
    }

    pub(crate) fn of(
        code: Option<Code>,
        severity: Severity,
        path: &FieldPath,
        problem: String,
    ) -> Self {
        Self {
            severity,
            path: path.clone(),
            problem,
            fix: None,
            code,
            mend: None,
            public: None,
            waived: false,
        }
    }

    #[must_use]
    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    #[must_use]
    pub fn with_mend(self, mend: Mend) -> Self {
        Self { mend: Some(mend.into()), ..self }
    }

    /// For a finding that quotes an object which the request does not hold. Whoever calls the
    /// webhook may have no right to read that, and is told only the code. The command line and the
    /// server's log have the whole text.
    #[must_use]
    pub fn withheld(self) -> Self {
        self.withheld_as(
            "The details come from an object that is not in this request, and are left out.",
        )
    }

    /// As [`Finding::withheld`], with sentences that quote nothing.
    #[must_use]
    pub fn withheld_as(self, sentences: &str) -> Self {
        let text = match &self.code {
            Some(code) => format!("{code}: {sentences} See `slicegate explain {code}`."),
            None => sentences.into(),
        };
        Self { public: Some(PublicText(text.replace(char::is_control, " ")).into()), ..self }
    }

    /// The same finding, where it is no reason to deny.
    #[must_use]
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// The problem and the fix on one line: the API server drops a warning that holds a control
    /// character.
    pub fn text(&self) -> String {
        let text = match &self.fix {
            Some(fix) => format!("{} {fix}", self.problem),
            None => self.problem.clone(),
        };
        text.replace(char::is_control, " ")
    }
}

/// A policy's answer. It allows the request unless a finding is an error.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub findings: Vec<Finding>,
    /// The edited object. A denial discards it.
    pub object: Option<Value>,
    /// Events for slicegate's host to count in its metrics, under fixed names.
    pub counters: Vec<(&'static str, u32)>,
}

impl Decision {
    pub fn allow() -> Self {
        Self::default()
    }

    /// Allows the object unchanged, and says why. An empty reason is not shown.
    pub fn skip(reason: impl Into<String>) -> Self {
        SKIPPED.note(reason).into()
    }

    pub fn mutate(object: Value) -> Self {
        Self { object: Some(object), ..Self::default() }
    }

    #[must_use]
    pub fn with_findings(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings.extend(findings);
        self
    }

    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity != Severity::Error)
    }

    /// Every error as the caller is told it, one to a line.
    pub fn message(&self) -> Option<String> {
        Some(self.texts(Severity::Error).join("\n")).filter(|message| !message.is_empty())
    }

    pub fn warnings(&self) -> Vec<String> {
        self.texts(Severity::Warning)
    }

    pub fn notes(&self) -> Vec<String> {
        self.texts(Severity::Note)
    }

    fn texts(&self, severity: Severity) -> Vec<String> {
        let wanted = self.findings.iter().filter(|finding| finding.severity == severity);
        wanted
            .map(|each| each.public.as_ref().map_or_else(|| each.text(), |it| it.0.clone()))
            .collect()
    }
}

impl From<Finding> for Decision {
    fn from(finding: Finding) -> Self {
        Self::allow().with_findings([finding])
    }
}
