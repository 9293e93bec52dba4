use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use slicegate_kit::context::{Items, Listing};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::{count, names};

use super::listed::Pod;
use super::{Slot, unreadable};
use crate::worker::Worker;

/// The live pod in each held slot of a group, as far as one list shows.
pub struct Roster {
    hosts: u32,
    /// Pod names by replica, then host. No slice is empty.
    slices: BTreeMap<u32, BTreeMap<u32, String>>,
    /// The first slot that two pods hold, with their names.
    duplicate: Option<(Slot, String, String)>,
    /// The pods that hold no slot of the slice.
    strays: Vec<String>,
    /// The host marked the list as uncached.
    pub is_uncached: bool,
    pub needs_hostnames: bool,
}

impl Roster {
    pub fn read(worker: &Worker, listing: &Listing) -> Result<Self, Finding> {
        let Items::<Pod> { items, uncached } =
            listing.parse().map_err(|error| unreadable(worker, "list", "pods", &error))?;
        let mut roster = Self {
            hosts: worker.hosts,
            slices: BTreeMap::new(),
            duplicate: None,
            strays: Vec::new(),
            is_uncached: uncached,
            needs_hostnames: false,
        };
        for pod in items.iter().filter(|pod| pod.is_live_peer_of(worker)) {
            roster.needs_hostnames |= worker.hosts > 1 && pod.needs_hostname();
            match pod.slot().filter(|slot| slot.host < worker.hosts) {
                Some(slot) => roster.hold(slot, pod.name()),
                None => roster.strays.push(pod.name().into()),
            }
        }
        Ok(roster)
    }

    pub fn hold(&mut self, slot: Slot, pod: &str) {
        match self.slices.entry(slot.replica).or_default().entry(slot.host) {
            Entry::Vacant(free) => _ = free.insert(pod.into()),
            Entry::Occupied(held) => {
                // Lists come in any order, and the warning must not depend on it.
                let (first, second) = (pod.min(held.get()), pod.max(held.get()));
                let found = Some((slot, first.into(), second.into()));
                self.duplicate = [self.duplicate.take(), found].into_iter().flatten().min();
            }
        }
    }

    pub fn release(&mut self, slot: Slot) {
        if let Entry::Occupied(mut slice) = self.slices.entry(slot.replica) {
            slice.get_mut().remove(&slot.host);
            if slice.get().is_empty() {
                slice.remove();
            }
        }
    }

    pub fn is_held(&self, slot: Slot) -> bool {
        self.slices.get(&slot.replica).is_some_and(|slice| slice.contains_key(&slot.host))
    }

    /// The held slots of a slice and their pods, lowest host first.
    pub fn members(&self, replica: u32) -> impl DoubleEndedIterator<Item = (Slot, &str)> {
        let slice = self.slices.get(&replica).into_iter().flatten();
        slice.map(move |(&host, pod)| (Slot { replica, host }, pod.as_str()))
    }

    pub fn free_slots(&self, replica: u32) -> impl Iterator<Item = Slot> {
        (0..self.hosts).map(move |host| Slot { replica, host }).filter(|slot| !self.is_held(*slot))
    }

    pub fn slice_count(&self) -> usize {
        self.slices.len()
    }

    /// The slices that have some of their pods, lowest first.
    pub fn incomplete(&self) -> impl Iterator<Item = u32> {
        let incomplete = self.slices.iter().filter(|(_, slice)| slice.len() < self.hosts as usize);
        incomplete.map(|(replica, _)| *replica)
    }

    /// The lowest incomplete slice, or else the lowest unused index.
    pub fn next_slice(&self) -> u32 {
        let unused =
            || (0..).zip(self.slices.keys()).take_while(|(n, used)| n == *used).count() as u32;
        self.incomplete().next().unwrap_or_else(unused)
    }

    pub fn propose(&self) -> Slot {
        let replica = self.next_slice();
        self.free_slots(replica).next().unwrap_or(Slot { replica, host: 0 })
    }

    /// What is already wrong in the group. Denying the new pod would not mend it.
    pub fn warnings(&self, worker: &Worker) -> Vec<Finding> {
        let warn = |problem: String, fix: &str| {
            Finding::warning(&FieldPath::default(), problem).with_fix(fix)
        };
        let duplicate = self.duplicate.as_ref().map(|(slot, first, second)| {
            let slice = names::slice(worker.group, slot.replica);
            let problem = format!("Pods {first} and {second} have a duplicate worker ID: both are host {} of slice {slice}.", slot.host);
            warn(problem, "Delete the slice's pods, so that they are made again.")
        });
        let strays = self.strays.iter().min().map(|first| {
            let pods = count(self.strays.len() as u64, "pod");
            let problem = format!(
                "Group {:?} has {pods} with a missing or impossible worker ID, such as {first}.",
                worker.group
            );
            warn(problem, "Delete them, so that they are made again.")
        });
        duplicate.into_iter().chain(strays).collect()
    }
}
