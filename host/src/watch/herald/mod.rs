//! Decides which Events are due, from the slices' states and from what has been said.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use slicegate_doctor::SliceCause;
use slicegate_tpu::count;

use super::event::Record;
use super::ledger::Ledger;
use super::tracker::{Tracked, Tracker, WorkloadId};

/// The seconds for which a cause must last. The kinds are not seen at one instant, and the
/// autoscaler takes ten seconds to say that nodes will come.
const CONFIRMED: i64 = 20;
/// A cause that is back within this many seconds has not gone.
const SETTLED: i64 = 10;
/// The API server keeps an Event for an hour after it was last written.
const REPEAT: i64 = 20 * 60;
/// A workload is written about this often in a row, and then once in each `SPACING`.
const BURST: i64 = 10;
const SPACING: i64 = 5 * 60;
/// The most slices whose times an Event records.
const RECORDED_SLICES: usize = 200;

#[derive(Default)]
pub(super) struct Herald {
    stories: HashMap<WorkloadId, Story>,
}

#[derive(Default)]
struct Story {
    /// When each code was first seen, and last.
    codes: HashMap<String, (i64, i64)>,
    /// When its allowance of Events is full again.
    rested: i64,
    /// A write is under way, or has failed, so no other is begun before then.
    quiet_until: i64,
}

impl Herald {
    /// The Events of at most `limit` workloads. The rest are still due at the next call.
    pub fn due(
        &mut self,
        tracker: &Tracker,
        ledger: &Ledger,
        now: i64,
        sees_all: bool,
        limit: usize,
    ) -> Vec<Value> {
        self.stories.retain(|id, story| {
            story.codes.retain(|_, (_, last)| now - *last < SETTLED);
            tracker.workloads.contains_key(id) && (!story.codes.is_empty() || story.rested > now)
        });
        let (mut events, mut told) = (Vec::new(), 0);
        for (id, slices) in &tracker.workloads {
            let Some(first) = slices.first() else { continue };
            let workload = Workload { id, uid: &first.row.facts.uid, slices, ledger };
            let causes = workload.causes();
            if causes.is_empty() && workload.open().next().is_none() {
                continue;
            }
            let story = self.stories.entry(id.clone()).or_default();
            for code in causes.keys() {
                story.codes.entry((*code).into()).or_insert((now, now)).1 = now;
            }
            if told == limit
                || now < story.quiet_until
                || story.rested - now > (BURST - 1) * SPACING
            {
                continue;
            }
            let said = match causes.is_empty() {
                true if story.codes.is_empty() && sees_all => workload.recovery(now),
                true => Vec::new(),
                false => workload.warnings(&causes, story, now),
            };
            if !said.is_empty() {
                (story.rested, story.quiet_until) =
                    (story.rested.max(now) + SPACING, now + SETTLED);
                told += 1;
            }
            events.extend(said);
        }
        events
    }

    /// An Event that was not written uses up no allowance.
    pub fn refund(&mut self, id: &WorkloadId) {
        self.stories.get_mut(id).into_iter().for_each(|story| story.rested -= SPACING);
    }
}

/// By code: each slice that is stuck for it, with its cause.
type Causes<'a> = BTreeMap<&'a str, Vec<(&'a Tracked, &'a SliceCause)>>;

struct Workload<'a> {
    id: &'a WorkloadId,
    uid: &'a str,
    slices: &'a [Tracked],
    ledger: &'a Ledger,
}

impl<'a> Workload<'a> {
    fn causes(&self) -> Causes<'a> {
        let mut causes = Causes::new();
        for slice in self.slices {
            for cause in &slice.row.facts.causes {
                causes.entry(cause.code.as_str()).or_default().push((slice, cause));
            }
        }
        causes.values_mut().for_each(|all| all.dedup_by_key(|(slice, _)| &slice.row.name));
        causes
    }

    fn open(&self) -> impl Iterator<Item = &'a Record> + Clone {
        self.ledger.open(self.id, self.uid)
    }

    fn warnings(&self, causes: &Causes, story: &Story, now: i64) -> Vec<Value> {
        // A cause that comes back must be the last word again.
        let past =
            self.open().filter(|it| it.code.as_deref().is_some_and(|it| !causes.contains_key(it)));
        let overtaken = past.map(|it| it.time).max();
        let is_due = |code: &str| {
            let said =
                self.open().filter(|it| it.code.as_deref() == Some(code)).map(|it| it.time).max();
            story.codes.get(code).is_some_and(|(first, _)| now - first >= CONFIRMED)
                && said.is_none_or(|said| now - said >= REPEAT || Some(said) < overtaken)
        };
        let due = causes.iter().filter(|(code, _)| is_due(code));
        let events = due.flat_map(|(code, stuck)| {
            let (slice, SliceCause { message, fix, .. }) = stuck[0];
            let who = match stuck.len() - 1 {
                0 => format!("Slice {} is", slice.row.name),
                more => format!("Slice {} and {more} more are", slice.row.name),
            };
            let text = format!("[{code}] {who} stuck. {message} Fix: {fix}");
            self.events(slice, Some(code), &text, now)
        });
        events.collect()
    }

    fn recovery(&self, now: i64) -> Vec<Value> {
        let mut states = BTreeMap::<_, u64>::new();
        self.slices.iter().for_each(|it| *states.entry(it.row.state).or_default() += 1);
        let shares = states
            .iter()
            .map(|(state, slices)| format!("{} {}", count(*slices, "slice"), state.name()));
        let text =
            format!("No slice is stuck any more: {}.", shares.collect::<Vec<_>>().join(", "));
        self.events(&self.slices[0], None, &text, now)
    }

    fn events(&self, slice: &Tracked, code: Option<&str>, text: &str, now: i64) -> Vec<Value> {
        let earlier = self.ledger.of(self.id, self.uid).filter(|it| it.code.as_deref() == code);
        let mut since: Vec<_> =
            self.slices.iter().filter_map(|it| Some((it.row.name.clone(), it.since?))).collect();
        since.sort_by_key(|(_, time)| *time);
        let record = Record {
            workload: self.id.1.clone(),
            uid: self.uid.into(),
            code: code.map(String::from),
            since: since.into_iter().take(RECORDED_SLICES).collect(),
            time: now,
            count: earlier.map(|it| it.count).max().unwrap_or(0).saturating_add(1),
        };
        slice
            .row
            .facts
            .subjects
            .iter()
            .map(|subject| record.to_event(&self.id.0, subject, text))
            .collect()
    }
}
