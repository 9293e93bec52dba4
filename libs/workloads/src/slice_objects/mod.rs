//! Which Slice objects does this workload get?
//!
//! A JobSet or a LeaderWorkerSet asks for them with a label, and an annotation holds their
//! partitions. The provisioner makes them, `slice-selector` sends each pod to its own, and the
//! rules, `plan` and doctor speak of them. All ask [`SliceRequest`].

pub mod keys;
mod names;
mod selection;
mod series;
#[cfg(test)]
mod tests;

use serde_json::Value;
use slicegate_kit::object::{annotation, label};
use slicegate_kit::{Code, FieldPath, Finding, Severity};
use slicegate_tpu::provisioning::opts_out;

use self::keys::{SELECTION, SLICE_PROVISIONING};
use self::selection::Selection;
pub use self::series::runs_on_slices;
use self::series::{GroupLayout, LEADER, Series, WORKERS};
use crate::object::Owner;
use crate::{WorkloadType, jobset, lws};

pub const SLICE_SELECTION: Code = Code::new("slice-selection");

pub const JOBSET: &WorkloadType = &jobset::TYPE;
pub const LEADER_WORKER_SET: &WorkloadType = &lws::TYPE;

/// The most Slices of one template.
const MAX_SLICES: u32 = 10_000;

#[derive(Debug)]
pub struct SliceRequest {
    /// The workload is to stay suspended until all its Slices are ready.
    pub is_sync: bool,
    series: Vec<Series>,
    selection: Result<Selection, Finding>,
    layout: Option<GroupLayout>,
    has_unnumbered_groups: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WantedSlice {
    pub name: String,
    /// What an older provisioner would have called it, if that differs.
    pub long_name: Option<String>,
    /// `None` while the selection has no partitions for it, or the request has an error.
    pub spec: Option<SliceSpec>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SliceSpec {
    pub topology: String,
    pub partitions: Vec<String>,
}

impl SliceRequest {
    /// `namespace` is for a manifest that names none. One without a UID gets the stand-in of `plan`.
    pub fn of(workload: &Value, namespace: &str) -> Option<Self> {
        let mode =
            label(workload, SLICE_PROVISIONING).filter(|it| ["sync", "async"].contains(it))?;
        let is_led = LEADER_WORKER_SET.is_type_of(workload);
        if opts_out(workload) || !(is_led || JOBSET.is_type_of(workload)) {
            return None;
        }
        let owner = Owner::of(workload, namespace).ok()?;
        let selection = Selection::read(&workload["metadata"]["annotations"][SELECTION], is_led);
        let (series, layout) = if is_led {
            // What cannot be read may have had one, and its Slice must not look unwanted.
            let selects_leader = selection.as_ref().map_or(true, |it| !it.lists(LEADER).is_empty());
            let spec = lws::Spec::of(workload);
            (series::of_lws(&spec, &owner, selects_leader), Some(GroupLayout::of(&spec)))
        } else {
            (series::of_jobset(workload, &owner), None)
        };
        let has_unnumbered_groups = workload["spec"]["groupIdentity"] == "Hash";
        Some(Self {
            is_sync: mode == "sync" && !is_led,
            series,
            selection,
            layout,
            has_unnumbered_groups,
        })
    }

    /// Whether no template gets a Slice.
    pub fn is_empty(&self) -> bool {
        self.series.is_empty()
    }

    /// With an error among these, no Slice is made or changed.
    pub fn findings(&self) -> Vec<Finding> {
        let selection = match &self.selection {
            Ok(selection) => selection,
            Err(fault) => return vec![fault.clone()],
        };
        let mut findings = selection.check(&self.series);
        findings.extend(self.series.iter().filter_map(unusable));
        if self.layout.is_some_and(|layout| layout.leader_is_host) && self.find(LEADER).is_some() {
            findings.push(selection::fault(
                "gives the leaders a Slice of their own, but each is a host of its workers' slice",
                "Remove the key \"leader\". Each leader then joins its workers.",
            ));
        }
        if self.has_unnumbered_groups {
            let path = FieldPath::new("/spec/groupIdentity");
            let problem =
                format!("{path} is Hash, so a group has no number by which to find its Slice.");
            findings.push(SLICE_SELECTION.error(&path, problem).with_fix("Remove it."));
        }
        findings.extend(self.series.iter().filter_map(|series| {
            let path = series.untied.as_ref()?;
            let problem =
                format!("{path} is not \"true\", so nothing sends the pods to their Slices.");
            Some(
                SLICE_SELECTION
                    .warning(path, problem)
                    .with_fix("Set it, and run the policy slice-selector."),
            )
        }));
        findings
    }

    pub fn error(&self) -> Option<Finding> {
        self.findings().into_iter().find(|finding| finding.severity == Severity::Error)
    }

    pub fn slices(&self) -> Vec<WantedSlice> {
        let selection = self.selection.as_ref().ok().filter(|_| self.error().is_none());
        let of_series = |series: &Series| {
            let lists = selection.map_or(&[][..], |selection| selection.lists(&series.key));
            let slices = (0..series.count.min(MAX_SLICES)).map(|index| {
                let spec = lists.get(index as usize).zip(series.topology.as_ref().ok());
                let spec = spec.map(|(list, it)| SliceSpec {
                    topology: it.to_string(),
                    partitions: list.clone(),
                });
                WantedSlice { name: series.name(index), long_name: series.long_name(index), spec }
            });
            slices.collect::<Vec<_>>()
        };
        self.series.iter().flat_map(of_series).collect()
    }

    /// The Slice of a Job of a JobSet.
    pub fn name_for_job(&self, replicated_job: &str, index: u32) -> Option<String> {
        Some(self.find(replicated_job)?.name(index))
    }

    /// The Slice of a pod of a LeaderWorkerSet. Worker 0 is the leader.
    pub fn name_for_pod(&self, group: u32, worker: u32) -> Option<String> {
        let layout = self.layout?;
        match self.find(LEADER).filter(|_| worker == 0 && !layout.leader_is_host) {
            Some(leaders) => Some(leaders.name(0)),
            None => Some(self.find(WORKERS)?.name(layout.index(group, worker))),
        }
    }

    fn find(&self, key: &str) -> Option<&Series> {
        self.series.iter().find(|series| series.key == key)
    }
}

fn unusable(series: &Series) -> Option<Finding> {
    if let Err(fault) = &series.topology {
        return Some(fault.clone());
    }
    let (last, path) =
        (series.name(series.count.checked_sub(1)?), FieldPath::new("/metadata/name"));
    let (problem, fix) = if series.count > MAX_SLICES {
        (
            format!(
                "{:?} asks for {} Slices, past the limit of {MAX_SLICES}.",
                series.key, series.count
            ),
            "Use fewer.",
        )
    } else if last.len() > names::MAX_NAME || last.contains('.') {
        let most = names::MAX_NAME;
        (
            format!(
                "{path} makes the Slice name {last}, and GKE takes {most} characters and no dot."
            ),
            "Change it.",
        )
    } else {
        return None;
    };
    Some(SLICE_SELECTION.error(&path, problem).with_fix(fix))
}

/// The name of a Job's Slice by the Job's own labels, and whether that is sure without its JobSet.
pub fn name_by_labels(jobset: &str, uid: &str, replicated_job: &str, index: u32) -> (String, bool) {
    let stem = names::of_replicated_job(jobset, uid, replicated_job, &[], false);
    (format!("{stem}-{index}"), names::is_uncut(jobset, replicated_job))
}

/// Whether `sync` has marked the JobSet as suspended by itself.
pub fn is_held(workload: &Value) -> bool {
    workload["spec"]["suspend"] == true && annotation(workload, keys::HOLD).is_some()
}
