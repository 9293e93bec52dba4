//! What the page draws. js/src/plan.ts describes the JSON.

use serde::Serialize;
use slicegate_kit::{Code, Severity};
use slicegate_manifests::{Location, Manifest, ReadError};
use slicegate_pipeline::{Judgement, Located, Mending, Planned, PlannedSlice};

use crate::mend::Offer;

#[derive(Default, Serialize)]
pub struct PageReport {
    pub(crate) findings: Vec<Remark>,
    pub(crate) resources: Vec<ResourceRow>,
    /// `None` if no cluster was given.
    pub(crate) cluster: Option<ClusterSize>,
}

/// What a plan knew of the cluster.
#[derive(Default, Serialize)]
pub struct ClusterSize {
    pub objects: usize,
    pub nodes: usize,
}

/// A finding at its place in the text.
#[derive(Serialize)]
pub struct Remark {
    code: Option<Code>,
    severity: Severity,
    /// With the code and the object, it tells a finding from the others while the text changes.
    path: String,
    problem: String,
    fix: Option<String>,
    pub(crate) mend: Option<Offer>,
    policy: Option<String>,
    start: TextPosition,
    end: TextPosition,
    pub pods: u64,
    pub(crate) resource: Option<usize>,
}

#[derive(Clone, Copy, Serialize)]
struct TextPosition {
    line: usize,
    column: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceRow {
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
    pub fits: Option<bool>,
}

impl ResourceRow {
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
            fits: planned.fits,
            slices: planned.slices,
        }
    }
}

impl Remark {
    /// `resource` is the ID of the manifest's object.
    pub fn new(resource: usize, manifest: &Manifest, mending: &Mending, located: &Located) -> Self {
        let Located { policy, finding, found_in, .. } = located;
        let [start, end] = ends(&located.locate(manifest));
        Self {
            code: finding.code.clone(),
            severity: finding.severity,
            path: located.source.pointer().into(),
            problem: finding.problem.clone(),
            fix: finding.fix.clone(),
            mend: located.mend().map(|mend| Offer::new(manifest, mending, mend)),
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
            error.location.as_deref().map_or([TextPosition { line: 1, column: 1 }; 2], ends);
        Self {
            code: Some(error.code()),
            severity: Severity::Error,
            path: String::new(),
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

fn ends(place: &Location) -> [TextPosition; 2] {
    [place.start, place.end].map(|end| TextPosition { line: end.line, column: end.column })
}
