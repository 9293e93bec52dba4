//! What the page draws. js/src/types.ts describes the JSON.

use serde::Serialize;
use slicegate_kit::Severity;
use slicegate_manifests::{Location, Manifest, ReadError, ReadWarning};
use slicegate_pipeline::{Judgement, Located, Planned, PlannedSlice};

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
    policy: Option<String>,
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
    pub slices: Vec<PlannedSlice>,
    pub other_pods: usize,
    pub denied_pods: usize,
}

impl Resource {
    pub fn new(id: usize, judgement: &Judgement, mut planned: Planned) -> Self {
        let hosts = planned.slices.iter_mut().flat_map(|each| &mut each.slice.hosts);
        hosts.for_each(|host| host.pod += id);
        let pods = || planned.groups.iter().filter(|group| group.noun == "pod");
        Self {
            id,
            kind: judgement.kind().into(),
            name: judgement.name().into(),
            checked: judgement.checked_by().next().is_some(),
            allowed: judgement.outcome.allowed(),
            changed: judgement.is_changed(),
            other_pods: pods().map(|group| group.sliceless as usize).sum(),
            denied_pods: pods().map(|group| group.denied as usize).sum(),
            slices: planned.slices,
        }
    }
}

impl Remark {
    pub fn new(manifest: &Manifest, located: &Located) -> Self {
        let Located { policy, finding, source, found_in, .. } = located;
        let place = Some(manifest.locate(source));
        Self {
            policy: policy.as_deref().map(String::from),
            fix: finding.fix.clone(),
            pods: *found_in,
            ..Self::at(finding.severity, finding.problem.clone(), place)
        }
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
