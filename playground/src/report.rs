//! What the page draws. js/src/types.ts describes the JSON.

use serde::Serialize;
use slicegate_kit::{Finding, Severity};
use slicegate_manifests::{Location, ReadError, ReadWarning, Slice};

#[derive(Default, Serialize)]
pub struct Report {
    pub(crate) findings: Vec<Remark>,
    pub(crate) resources: Vec<Resource>,
}

/// A finding at its place in the text.
#[derive(Serialize)]
pub struct Remark {
    severity: Severity,
    problem: String,
    fix: Option<String>,
    policy: Option<&'static str>,
    start: Position,
    end: Position,
    pub pods: u64,
}

#[derive(Serialize)]
struct Position {
    line: usize,
    column: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub id: usize,
    pub kind: String,
    pub name: String,
    pub checked: bool,
    pub allowed: bool,
    pub changed: bool,
    pub slices: Vec<Slice>,
    pub other_pods: usize,
    pub denied_pods: usize,
}

impl Remark {
    pub fn new(policy: Option<&'static str>, finding: &Finding, place: Location) -> Self {
        let remark = Self::at(finding.severity, finding.problem.clone(), Some(place));
        Self { policy, fix: finding.fix.clone(), ..remark }
    }

    /// A fault of the whole file is shown at its start.
    fn at(severity: Severity, problem: String, place: Option<Location>) -> Self {
        let ends = place.map(|place| [place.start, place.end].map(|end| (end.line, end.column)));
        let [start, end] =
            ends.unwrap_or([(1, 1); 2]).map(|(line, column)| Position { line, column });
        Self { severity, problem, fix: None, policy: None, start, end, pods: 0 }
    }
}

impl From<ReadError> for Remark {
    fn from(error: ReadError) -> Self {
        Self {
            fix: error.fix,
            ..Self::at(Severity::Error, error.problem, error.location.map(|place| *place))
        }
    }
}

impl From<ReadWarning> for Remark {
    fn from(warning: ReadWarning) -> Self {
        Self::at(Severity::Warning, warning.problem, Some(warning.location))
    }
}
