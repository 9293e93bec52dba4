//! What the page draws. js/src/types.ts describes the JSON.

use serde::Serialize;
use slicegate_kit::{Code, Severity};
use slicegate_manifests::{Location, Manifest, ReadError};
use slicegate_pipeline::{Judgement, Located, Planned, PlannedSlice};

use crate::mend::Offer;

#[derive(Default, Serialize)]
pub struct Report {
    pub(crate) findings: Vec<Remark>,
    pub(crate) resources: Vec<Resource>,
}

/// A finding at its place in the text.
#[derive(Serialize)]
pub struct Remark {
    code: Option<Code>,
    severity: Severity,
    problem: String,
    fix: Option<String>,
    pub(crate) mend: Option<Offer>,
    policy: Option<String>,
    start: Position,
    end: Position,
    pub pods: u64,
    pub(crate) resource: Option<usize>,
}

#[derive(Clone, Copy, Serialize)]
struct Position {
    line: usize,
    column: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub id: usize,
    pub kind: String,
    pub namespace: Option<String>,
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
            namespace: judgement.namespace().map(String::from),
            name: judgement.name().into(),
            checked: judgement.is_checked(),
            allowed: judgement.outcome.allowed(),
            changed: judgement.is_changed(),
            other_pods: pods().map(|group| group.sliceless as usize).sum(),
            denied_pods: pods().map(|group| group.denied as usize).sum(),
            slices: planned.slices,
        }
    }
}

impl Remark {
    /// `resource` is the ID of the manifest's object.
    pub fn new(resource: usize, manifest: &Manifest, located: &Located) -> Self {
        let Located { policy, finding, found_in, .. } = located;
        let [start, end] = ends(&located.locate(manifest));
        Self {
            code: finding.code.clone(),
            severity: finding.severity,
            problem: finding.problem.clone(),
            fix: finding.fix.clone(),
            mend: located.mend().map(|mend| Offer::new(manifest, mend)),
            policy: policy.as_deref().map(String::from),
            start,
            end,
            pods: *found_in,
            resource: Some(resource),
        }
    }
}

impl From<ReadError> for Remark {
    fn from(error: ReadError) -> Self {
        // A fault of the whole file is shown at its start.
        let [start, end] =
            error.location.as_deref().map_or([Position { line: 1, column: 1 }; 2], ends);
        Self {
            code: Some(error.code()),
            severity: Severity::Error,
            problem: error.problem,
            fix: error.fix,
            mend: None,
            policy: None,
            start,
            end,
            pods: 0,
            resource: None,
        }
    }
}

fn ends(place: &Location) -> [Position; 2] {
    [place.start, place.end].map(|end| Position { line: end.line, column: end.column })
}
