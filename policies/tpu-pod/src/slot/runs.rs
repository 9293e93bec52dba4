//! The arithmetic of slots. It works on ranges, so that a thousand full slices cost as much as one.

use std::ops::Range;

use super::choice::Slot;

/// One host's place, held in each of some consecutive slices.
pub struct Run {
    pub host: u32,
    pub replicas: Range<u32>,
    /// The pod in the first of them.
    pub pod: String,
}

pub struct Runs {
    hosts: u32,
    /// By host and then replica, without overlaps.
    held: Vec<Run>,
    /// Slices of another shape, which no pod may join.
    closed: Vec<Range<u32>>,
}

/// Consecutive slices that have the same number of pods.
struct Stretch {
    replicas: Range<u32>,
    pods: u32,
    is_closed: bool,
}

impl Runs {
    pub fn new(hosts: u32) -> Self {
        Self { hosts, held: Vec::new(), closed: Vec::new() }
    }

    /// Takes the runs of a list. Gives the lowest slot that two of them hold, and their pods.
    pub fn fill(&mut self, mut runs: Vec<Run>) -> Option<(Slot, String, String)> {
        // By name too: lists come in any order, and the answer must not depend on it.
        runs.sort_unstable_by(|a, b| {
            (a.host, a.replicas.start, &a.pod).cmp(&(b.host, b.replicas.start, &b.pod))
        });
        let mut duplicate: Option<(Slot, String, String)> = None;
        runs.dedup_by(|next, kept| {
            let overlaps = next.host == kept.host && next.replicas.start < kept.replicas.end;
            if overlaps {
                kept.replicas.end = kept.replicas.end.max(next.replicas.end);
                let slot = Slot { replica: next.replicas.start, host: next.host };
                if duplicate.as_ref().is_none_or(|(lowest, ..)| slot < *lowest) {
                    duplicate = Some((slot, kept.pod.clone(), next.pod.clone()));
                }
            }
            overlaps
        });
        self.held = runs;
        duplicate
    }

    pub fn close(&mut self, replicas: Range<u32>) {
        self.closed.push(replicas);
    }

    pub fn hold(&mut self, Slot { replica, host }: Slot, pod: &str) {
        let gap = self.held.partition_point(|run| (run.host, run.replicas.start) < (host, replica));
        self.held.insert(gap, Run { host, replicas: replica..replica + 1, pod: pod.into() });
    }

    /// For runs of one pod each, as a list with names gives.
    pub fn release(&mut self, slot: Slot) {
        self.held.retain(|run| !run.holds(slot));
    }

    pub fn is_held(&self, slot: Slot) -> bool {
        self.held.iter().any(|run| run.holds(slot))
    }

    pub fn is_closed(&self, replica: u32) -> bool {
        self.closed.iter().any(|replicas| replicas.contains(&replica))
    }

    pub fn is_used(&self, replica: u32) -> bool {
        self.is_closed(replica) || self.members(replica).next().is_some()
    }

    /// The held slots of a slice and their runs' first pods, lowest host first.
    pub fn members(&self, replica: u32) -> impl DoubleEndedIterator<Item = (Slot, &str)> {
        let runs = self.held.iter().filter(move |run| run.replicas.contains(&replica));
        runs.map(move |run| (Slot { replica, host: run.host }, run.pod.as_str()))
    }

    pub fn free_slots(&self, replica: u32) -> impl Iterator<Item = Slot> {
        let mut held = self.members(replica).map(|(slot, _)| slot).peekable();
        let all = (0..self.hosts).map(move |host| Slot { replica, host });
        all.filter(move |slot| held.next_if_eq(slot).is_none())
    }

    /// Every replica index, lowest first.
    fn stretches(&self) -> impl Iterator<Item = Stretch> {
        let held = self.held.iter().map(|run| (&run.replicas, 1, 0));
        let ranges = held.chain(self.closed.iter().map(|replicas| (replicas, 0, 1)));
        let mut steps: Vec<(u32, i32, i32)> = ranges
            .flat_map(|(range, pods, closed)| {
                [(range.start, pods, closed), (range.end, -pods, -closed)]
            })
            .chain([(u32::MAX, 0, 0)])
            .collect();
        steps.sort_unstable_by_key(|(replica, ..)| *replica);
        let stretches = steps.into_iter().scan((0, 0, 0), |so_far, (end, pods, closed)| {
            let (start, held, closers) = *so_far;
            *so_far = (end, held + pods, closers + closed);
            Some(Stretch { replicas: start..end, pods: held as u32, is_closed: closers > 0 })
        });
        stretches.filter(|stretch| !stretch.replicas.is_empty())
    }

    /// The replicas that a pod may join or open, and that have this many pods.
    fn open_with(&self, pods: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let open =
            self.stretches().filter(move |each| !each.is_closed && pods.contains(&each.pods));
        open.map(|stretch| stretch.replicas)
    }

    pub fn pod_count(&self) -> usize {
        let held = self.held.iter().map(|run| &run.replicas);
        held.chain(&self.closed).fold(0, |sum, replicas| replicas.len().saturating_add(sum))
    }

    /// The slices of the worker's shape.
    pub fn slice_count(&self) -> usize {
        self.open_with(1..u32::MAX).map(|replicas| replicas.len()).sum()
    }

    /// The slices that have some of their pods, lowest first.
    pub fn incomplete(&self) -> impl Iterator<Item = u32> {
        self.open_with(1..self.hosts).flatten()
    }

    pub fn unused(&self) -> impl Iterator<Item = u32> {
        self.open_with(0..1).flatten()
    }

    /// The lowest incomplete slice, or else the lowest unused index.
    pub fn next_slice(&self) -> u32 {
        self.incomplete().next().or_else(|| self.unused().next()).unwrap_or_default()
    }

    pub fn next_slot(&self) -> Slot {
        let replica = self.next_slice();
        self.free_slots(replica).next().unwrap_or(Slot { replica, host: 0 })
    }
}

impl Run {
    fn holds(&self, slot: Slot) -> bool {
        self.host == slot.host && self.replicas.contains(&slot.replica)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(hosts: u32, held: &[(u32, Range<u32>)]) -> (Runs, Option<Slot>) {
        let held = held.iter().cloned();
        let mut runs = Runs::new(hosts);
        let held = held.map(|(host, replicas)| Run { host, replicas, pod: String::new() });
        let duplicate = runs.fill(held.collect()).map(|(slot, ..)| slot);
        (runs, duplicate)
    }

    #[test]
    fn a_gap_inside_long_runs_comes_before_a_new_slice() {
        let (full, _) = runs(2, &[(0, 0..5000), (1, 0..5000)]);
        assert_eq!((full.next_slot(), full.slice_count()), (Slot { replica: 5000, host: 0 }, 5000));
        let (gap, _) = runs(2, &[(1, 701..5000), (0, 0..5000), (1, 0..700)]);
        assert_eq!((gap.next_slot(), gap.pod_count()), (Slot { replica: 700, host: 1 }, 9999));
    }

    #[test]
    fn a_closed_slice_is_neither_joined_nor_opened_nor_counted() {
        let (mut runs, _) = runs(2, &[(0, 1..2)]);
        runs.close(0..2);
        assert_eq!((runs.next_slot(), runs.slice_count()), (Slot { replica: 2, host: 0 }, 0));
    }

    #[test]
    fn overlapping_runs_give_the_lowest_duplicate_and_count_once() {
        let (runs, duplicate) = runs(2, &[(0, 0..9), (0, 7..12), (1, 0..12), (1, 3..4)]);
        assert_eq!((duplicate, runs.pod_count()), (Some(Slot { replica: 3, host: 1 }), 24));
    }
}
