//! What one workload's Slices need next. Nothing here does I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::SystemTime;

use slicegate_workloads::slice_objects::{SliceSpec, WantedSlice};

use super::objects::{Slice, SliceOwner, SliceState, SliceWorkload, Wants};
use crate::settings::SliceSettings;

/// Every Slice of the cluster, ours or not.
#[derive(Default)]
pub struct Inventory {
    by_owner: BTreeMap<SliceOwner, Vec<Rc<Slice>>>,
    /// The Slice that has each partition. One that is terminating still has its own.
    holders: BTreeMap<String, String>,
}

/// The steps, in the order in which they are taken.
#[derive(Debug, Default)]
pub struct Steps {
    pub edit: WorkloadEdit,
    /// Each with its cause.
    pub deletions: Vec<(Rc<Slice>, String)>,
    pub creations: Vec<(String, SliceSpec)>,
    /// Slices that cannot be made yet, each with the reason.
    pub waits: Vec<(String, String)>,
}

/// `None` leaves a field as it is.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct WorkloadEdit {
    pub finalizer: Option<bool>,
    pub suspend: Option<bool>,
    pub hold: Option<Option<i64>>,
    pub long_names: Option<String>,
}

impl Inventory {
    pub fn new(slices: Vec<Rc<Slice>>) -> Self {
        let mut inventory = Self::default();
        for slice in slices {
            inventory.take(&slice.name, &slice.spec);
            if let Some(owner) = &slice.owner {
                inventory.by_owner.entry(owner.clone()).or_default().push(slice);
            }
        }
        inventory
    }

    pub fn take(&mut self, name: &str, spec: &SliceSpec) {
        self.holders.extend(spec.partitions.iter().map(|id| (id.clone(), name.to_owned())));
    }

    pub fn owners(&self) -> impl Iterator<Item = &SliceOwner> {
        self.by_owner.keys()
    }
}

impl Steps {
    pub fn has_writes(&self) -> bool {
        self.edit != WorkloadEdit::default()
            || !self.deletions.is_empty()
            || !self.creations.is_empty()
    }
}

pub fn decide(
    owner: &SliceOwner,
    workload: Option<&SliceWorkload>,
    inventory: &Inventory,
    settings: &SliceSettings,
    now: SystemTime,
) -> Steps {
    let own = inventory.by_owner.get(owner).map_or(&[][..], Vec::as_slice);
    let mut surplus: BTreeMap<_, _> =
        own.iter().map(|slice| (slice.name.as_str(), slice)).collect();
    let wants = workload.and_then(|workload| workload.wants.as_ref());
    let (mut steps, mut is_ready, mut adopted) = (Steps::default(), true, BTreeSet::new());
    for wanted in wants.iter().flat_map(|wants| &wants.slices) {
        let found = surplus.remove(wanted.name.as_str()).or_else(|| {
            let slice = surplus.remove(wanted.long_name.as_deref()?)?;
            adopted.insert(slice.name.as_str());
            Some(slice)
        });
        match found.map(|slice| (slice, obsolete(slice, wanted, settings, now))) {
            Some((slice, _)) if slice.is_terminating => is_ready = false,
            Some((slice, None)) => is_ready &= slice.state == SliceState::Ready,
            Some((slice, Some(cause))) => {
                steps.deletions.push((slice.clone(), cause));
                is_ready = false;
            }
            None => {
                steps.create(wanted, inventory, wants);
                is_ready = false;
            }
        }
    }
    let cause = if wants.is_some() {
        "no replica needs it"
    } else {
        "its workload has ended, or asks for none"
    };
    let surplus = surplus.into_values().filter(|slice| !slice.is_terminating);
    steps.deletions.extend(surplus.map(|slice| (slice.clone(), cause.into())));

    let Some(workload) = workload else { return steps };
    let needs_finalizer = wants.is_some() || workload.has_finalizer() && !own.is_empty();
    steps.edit = WorkloadEdit {
        finalizer: (needs_finalizer != workload.has_finalizer()).then_some(needs_finalizer),
        ..suspension(workload, wants.is_some_and(|wants| wants.is_sync) && !is_ready)
    };
    if !adopted.is_empty() {
        adopted.extend(slicegate_tpu::provisioning::entries(&workload.long_names));
        steps.edit.long_names = Some(Vec::from_iter(adopted).join(","));
    }
    steps
}

impl Steps {
    fn create(&mut self, wanted: &WantedSlice, inventory: &Inventory, wants: Option<&Wants>) {
        let name = wanted.name.clone();
        let Some(spec) = &wanted.spec else {
            // An error is told once for the whole workload.
            if wants.is_some_and(|wants| wants.error.is_none()) {
                self.waits.push((name, "the selection has no partitions for it".into()));
            }
            return;
        };
        match spec.partitions.iter().find_map(|id| inventory.holders.get_key_value(id)) {
            Some((id, holder)) => {
                self.waits.push((name, format!("its partition {id} is in the Slice {holder}")))
            }
            None => self.creations.push((name, spec.clone())),
        }
    }
}

/// Why the Slice must be made again. Without partitions to make it of, it stays.
fn obsolete(
    slice: &Slice,
    wanted: &WantedSlice,
    settings: &SliceSettings,
    now: SystemTime,
) -> Option<String> {
    let spec = wanted.spec.as_ref()?;
    if spec.topology != slice.spec.topology {
        return Some(format!("its topology is now {}", spec.topology));
    } else if spec.partitions != slice.spec.partitions {
        return Some("other partitions are selected for it".into());
    }
    let SliceState::NotReady { reason, message } = &slice.state else { return None };
    let is_listed = settings
        .recreate_conditions
        .iter()
        .any(|it| it.reason == *reason && message.contains(&it.text));
    (is_listed && now >= slice.created + settings.recreate_wait)
        .then(|| format!("it is {reason} ({message})"))
}

/// Only a suspension that is provably ours is ended. Under Kueue, none is begun.
fn suspension(workload: &SliceWorkload, must_wait: bool) -> WorkloadEdit {
    let SliceWorkload { generation, is_suspended, is_queued, hold, .. } = *workload;
    // To resume it and suspend it again, someone else needs two generations.
    let is_ours = is_suspended
        && !is_queued
        && hold.is_some_and(|since| generation < since.saturating_add(2));
    let (suspend, new_hold) = match (must_wait && !is_queued, is_ours) {
        (true, _) if !is_suspended => (Some(true), Some(generation + 1)),
        (true, true) => (None, Some(generation)),
        (false, true) => (Some(false), None),
        (_, false) => (None, None),
    };
    WorkloadEdit {
        suspend,
        hold: (new_hold != hold).then_some(new_hold),
        ..WorkloadEdit::default()
    }
}
