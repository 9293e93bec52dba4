//! Which slots of a group are held, as far as one list shows.

use std::ops::Range;

use slicegate_kit::context::{ContextError, ListMarks, Listing};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::{count, names};

use super::choice::Slot;
use super::listed::{ListedPod, Query};
use super::runs::{Run, Runs};
use crate::codes::{DUPLICATE_WORKER_ID, MISSING_WORKER_ID};
use crate::shape::PodShape;
use crate::worker::RayWorker;

pub struct HeldSlots {
    pub runs: Runs,
    /// The first slot that two pods hold, with their names.
    duplicate: Option<(Slot, String, String)>,
    /// The pods that hold no slot of their slice.
    unplaced: Vec<String>,
    /// The replicas whose pod has no KubeRay index, or another one.
    unindexed: Vec<Range<u32>>,
    pub marks: ListMarks,
    pub needs_spec: bool,
    /// Whether the label `replicaIndex` selects every pod that holds a slot.
    pub is_selectable: bool,
    has_all_names: bool,
}

impl HeldSlots {
    /// Lists again if the first answer lacks what it takes to place a pod, or to name a faulty one.
    pub fn list(
        worker: &RayWorker,
        context: &dyn Context,
        mut query: Query,
    ) -> Result<Self, ContextError> {
        loop {
            let held = Self::read(worker, &query.send(worker, context)?)?;
            let is_damaged = held.duplicate.is_some() || !held.unplaced.is_empty();
            if held.needs_spec && !query.with_spec {
                query.with_spec = true;
            } else if is_damaged && !held.has_all_names && !query.with_names {
                query.with_names = true;
            } else {
                return Ok(held);
            }
        }
    }

    fn read(worker: &RayWorker, listing: &Listing) -> Result<Self, ContextError> {
        let shape = PodShape::of(&worker.tpu);
        let shape_text = shape.text(worker.hosts);
        let mut held = Self {
            runs: Runs::new(worker.hosts),
            duplicate: None,
            unplaced: Vec::new(),
            unindexed: Vec::new(),
            marks: ListMarks::default(),
            needs_spec: false,
            is_selectable: true,
            has_all_names: true,
        };
        let mut runs = Vec::new();
        let marks = listing.for_each(|pod: ListedPod| {
            if !pod.is_live_peer_of(worker) {
                return;
            }
            held.needs_spec |= pod.needs_spec();
            held.has_all_names &= pod.run_length() == 1;
            let marks = pod.marks();
            let Some((replica, host)) = marks.slot() else {
                return held.unplaced.push(pod.name().into());
            };
            held.is_selectable &= marks.slice.is_some();
            let replicas = replica..replica.saturating_add(pod.run_length());
            if marks.kuberay_replica.and_then(|index| index.parse().ok()) != Some(replica) {
                held.unindexed.push(replicas.clone());
            }
            if !pod.has_shape(&shape, &shape_text) {
                held.runs.close(replicas);
            } else if host < worker.hosts {
                runs.push(Run { host, replicas, pod: pod.name().into() });
            } else {
                held.unplaced.push(pod.name().into());
            }
        })?;
        held.duplicate = held.runs.fill(runs);
        Ok(Self { marks, ..held })
    }

    /// Whether some pod has a replica that KubeRay did not give it.
    pub fn has_unindexed(&self) -> bool {
        !self.unindexed.is_empty()
    }

    pub fn is_unindexed(&self, replica: u32) -> bool {
        self.unindexed.iter().any(|replicas| replicas.contains(&replica))
    }

    /// What is already wrong in the group. Denying the new pod would not mend it.
    pub fn warnings(&self, worker: &RayWorker) -> Vec<Finding> {
        let duplicate = self.duplicate.as_ref().map(|(slot, first, second)| {
            let (slice, host) = (names::slice(worker.group, slot.replica), slot.host);
            let problem = format!(
                "Pods {first} and {second} have a duplicate worker ID: both are host {host} of slice {slice}."
            );
            DUPLICATE_WORKER_ID
                .warning(&FieldPath::default(), problem)
                .with_fix("Delete the slice's pods, so that they are made again.")
                .withheld_as("Two pods of this group have the same worker ID; `slicegate doctor --live` names them.")
        });
        let unplaced = self.unplaced.iter().min().map(|first| {
            let pods = count(self.unplaced.len() as u64, "pod");
            let problem = format!(
                "Group {:?} has {pods} with a missing or impossible worker ID, such as {first}.",
                worker.group
            );
            MISSING_WORKER_ID
                .warning(&FieldPath::default(), problem)
                .with_fix("Delete them, so that they are made again.")
                .withheld_as("A pod of this group has no valid worker ID; `slicegate doctor --live` names it.")
        });
        duplicate.into_iter().chain(unplaced).collect()
    }
}
