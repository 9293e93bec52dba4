use slicegate_kit::context::Listing;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::{count, names};

use super::choice::Slot;
use super::listed::Pod;
use crate::reads::unreadable;
use crate::worker::Worker;

/// The live pod in each held slot of a group, as far as one list shows.
pub struct HeldSlots {
    hosts: u32,
    /// Each held slot once, in order, with its pod's name.
    held: Vec<(Slot, String)>,
    /// The first slot that two pods hold, with their names.
    duplicate: Option<(Slot, String, String)>,
    /// The pods that hold no slot of the slice.
    unplaced: Vec<String>,
    /// The host marked the list as uncached.
    pub is_uncached: bool,
    pub needs_hostnames: bool,
}

impl HeldSlots {
    pub fn read(worker: &Worker, listing: &Listing) -> Result<Self, Finding> {
        let (mut held, mut unplaced, mut needs_hostnames) = (Vec::new(), Vec::new(), false);
        let marks = listing.for_each(|pod: Pod| {
            if pod.is_live_peer_of(worker) {
                needs_hostnames |= worker.hosts > 1 && pod.needs_hostname();
                match pod.slot().filter(|slot| slot.host < worker.hosts) {
                    Some(slot) => held.push((slot, pod.name().to_owned())),
                    None => unplaced.push(pod.name().into()),
                }
            }
        });
        let is_uncached =
            marks.map_err(|error| unreadable(worker, "list", "pods", &error))?.uncached;
        // By name too: lists come in any order, and the warning must not depend on it.
        held.sort_unstable();
        let twins = held.windows(2).find(|pair| pair[0].0 == pair[1].0);
        let duplicate = twins.map(|pair| (pair[0].0, pair[0].1.clone(), pair[1].1.clone()));
        held.dedup_by_key(|(slot, _)| *slot);
        Ok(Self { hosts: worker.hosts, held, duplicate, unplaced, is_uncached, needs_hostnames })
    }

    fn position(&self, slot: Slot) -> Result<usize, usize> {
        self.held.binary_search_by_key(&slot, |(slot, _)| *slot)
    }

    pub fn hold(&mut self, slot: Slot, pod: &str) {
        if let Err(gap) = self.position(slot) {
            self.held.insert(gap, (slot, pod.into()));
        }
    }

    pub fn release(&mut self, slot: Slot) {
        if let Ok(index) = self.position(slot) {
            self.held.remove(index);
        }
    }

    pub fn is_held(&self, slot: Slot) -> bool {
        self.position(slot).is_ok()
    }

    /// The held slots of a slice and their pods, lowest host first.
    pub fn members(&self, replica: u32) -> impl DoubleEndedIterator<Item = (Slot, &str)> {
        let [start, end] = [0, self.hosts]
            .map(|host| self.held.partition_point(|held| held.0 < Slot { replica, host }));
        self.held[start..end].iter().map(|(slot, pod)| (*slot, pod.as_str()))
    }

    pub fn free_slots(&self, replica: u32) -> impl Iterator<Item = Slot> {
        let mut held = self.members(replica).map(|(slot, _)| slot).peekable();
        let all = (0..self.hosts).map(move |host| Slot { replica, host });
        all.filter(move |slot| held.next_if_eq(slot).is_none())
    }

    /// The index of each slice that has pods, lowest first, and how many it has.
    fn slices(&self) -> impl Iterator<Item = (u32, usize)> {
        let slices = self.held.chunk_by(|one, next| one.0.replica == next.0.replica);
        slices.map(|slice| (slice[0].0.replica, slice.len()))
    }

    pub fn slice_count(&self) -> usize {
        self.slices().count()
    }

    /// The slices that have some of their pods, lowest first.
    pub fn incomplete(&self) -> impl Iterator<Item = u32> {
        self.slices().filter(|(_, pods)| *pods < self.hosts as usize).map(|(replica, _)| replica)
    }

    /// The lowest incomplete slice, or else the lowest unused index.
    pub fn next_slice(&self) -> u32 {
        let unused =
            || (0..).zip(self.slices()).take_while(|(n, (used, _))| n == used).count() as u32;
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
        let unplaced = self.unplaced.iter().min().map(|first| {
            let pods = count(self.unplaced.len() as u64, "pod");
            let problem = format!(
                "Group {:?} has {pods} with a missing or impossible worker ID, such as {first}.",
                worker.group
            );
            warn(problem, "Delete them, so that they are made again.")
        });
        duplicate.into_iter().chain(unplaced).collect()
    }
}
