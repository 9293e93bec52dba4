//! The state of each slice from one report to the next, and since when it has been stuck.

use std::collections::{BTreeMap, HashMap};

use slicegate_doctor::{SliceRow, State};

use super::ledger::Ledger;
use super::sight::Sight;

/// The namespace, and `<kind>/<name>`.
pub(super) type WorkloadId = (String, String);

pub(super) struct Tracked {
    pub row: SliceRow,
    /// For one that is stuck.
    pub since: Option<i64>,
}

#[derive(Default)]
pub(super) struct Tracker {
    pub workloads: BTreeMap<WorkloadId, Vec<Tracked>>,
    /// When the states were last known to hold.
    pub confirmed: i64,
}

/// A slice that has come, has gone, or has another state or cause.
pub(crate) struct Change {
    pub row: SliceRow,
    pub was: Option<State>,
    pub is_gone: bool,
}

impl Tracker {
    pub fn update(
        &mut self,
        rows: Vec<SliceRow>,
        now: i64,
        sight: &Sight,
        ledger: &Ledger,
    ) -> Vec<Change> {
        let mut earlier = HashMap::new();
        for (id, slices) in std::mem::take(&mut self.workloads) {
            earlier.extend(slices.into_iter().map(|it| ((id.clone(), it.row.name.clone()), it)));
        }
        let (mut changes, is_blind) = (Vec::new(), !sight.is_whole());
        for row in rows {
            let id = (row.namespace.clone(), row.workload.clone());
            let old = earlier.remove(&(id.clone(), row.name.clone()));
            let tracked = match old
                .filter(|old| is_same_workload(&old.row.facts.uid, &row.facts.uid))
            {
                // Its cause may be in what is not seen.
                Some(old) if is_blind && old.since.is_some() && row.state != State::Stuck => old,
                old => {
                    let was = old.as_ref().map(|it| &it.row);
                    if was.is_none_or(|was| condition(was) != condition(&row)) {
                        let was = was.map(|it| it.state);
                        changes.push(Change { row: row.clone(), was, is_gone: false });
                    }
                    let since = (row.state == State::Stuck).then(|| match &old {
                        Some(old) => self.onset(&row, Some(old), now),
                        None => (ledger.stuck_since(&id, &row.facts.uid, &row.name))
                            .unwrap_or_else(|| self.onset(&row, None, now)),
                    });
                    Tracked { row, since }
                }
            };
            self.workloads.entry(id).or_default().push(tracked);
        }
        for ((id, _), old) in BTreeMap::from_iter(earlier) {
            let kind = id.1.split('/').next().unwrap_or_default();
            if old.since.is_some() && sight.misses(kind) {
                self.workloads.entry(id).or_default().push(old);
            } else {
                changes.push(Change { was: Some(old.row.state), row: old.row, is_gone: true });
            }
        }
        changes
    }

    /// Doctor's own time moves with each retry of a slice, and may be older than its last good state.
    fn onset(&self, row: &SliceRow, old: Option<&Tracked>, now: i64) -> i64 {
        let stated = now - row.stuck_seconds.unwrap_or(0);
        match old {
            Some(Tracked { since: Some(since), .. }) => *since,
            Some(old) if old.row.state == State::Running && !row.facts.is_dated => {
                stated.max(self.confirmed)
            }
            _ => stated,
        }
    }

    pub fn slices(&self) -> impl Iterator<Item = &Tracked> {
        self.workloads.values().flatten()
    }
}

fn condition(row: &SliceRow) -> (State, &str) {
    (row.state, if row.state == State::Stuck { &row.detail } else { "" })
}

/// A workload that was not read has no UID.
pub(super) fn is_same_workload(uid: &str, other: &str) -> bool {
    uid == other || uid.is_empty() || other.is_empty()
}
