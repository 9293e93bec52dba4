//! The checks of one slice, in the order of its life. The first that has something to say speaks.

mod containers;
mod creation;
mod early_end;
mod ending;
mod evictions;
mod evidence;
mod gates;
mod hardware;
pub(crate) mod logs;
pub(crate) mod multislice;
pub(crate) mod network;
mod own_pods;
mod placement;
mod probes;
mod queue;
mod queue_status;
mod restarts;
mod scheduling;
pub(crate) mod service;
mod slice_object;
mod unschedulable;
pub(crate) mod untouched;
mod waiting;
pub(crate) mod workers;

use slicegate_rules::Disproof;

use self::queue::Queues;
use self::scheduling::Scheduling;
use self::slice_object::SliceObjects;
use crate::case::Case;
use crate::cause::SliceVerdict;
use crate::report::State;
use crate::slice::LiveSlice;

pub(crate) struct Checks<'a> {
    case: &'a Case<'a>,
    queues: Queues<'a>,
    slice_objects: SliceObjects<'a>,
    scheduling: Scheduling<'a>,
}

impl<'a> Checks<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        let (queues, slice_objects) =
            (Queues::new(case.snapshot), SliceObjects::new(case.snapshot));
        Self { case, queues, slice_objects, scheduling: Scheduling::default() }
    }

    pub fn verdict(&mut self, slice: &'a LiveSlice<'a>) -> SliceVerdict<'a> {
        let (case, entry) = (self.case, self.queues.entry_of(self.case, slice));
        let formed = self.slice_objects.check(case, slice, entry);
        let held = ending::check(case, slice)
            .or_else(|| self.queues.check(case, slice, entry, formed.is_some()))
            .or(formed)
            .or_else(|| {
                let is_suspended = slice.workload.is_suspended;
                is_suspended.then(|| SliceVerdict::Fine(State::Suspended, String::new()))
            });
        let verdict = held.unwrap_or_else(|| match self.of_pods(slice, entry.is_some()) {
            SliceVerdict::Stuck(causes) => case
                .rulebook
                .denial_of(case, slice)
                .map_or(SliceVerdict::Stuck(causes), SliceVerdict::Explained),
            verdict => verdict,
        });
        logs::refine(case, slice, verdict)
    }

    fn of_pods(&mut self, slice: &'a LiveSlice<'a>, is_in_queue: bool) -> SliceVerdict<'a> {
        let case = self.case;
        untouched::explains(slice)
            .or_else(|| workers::twins(case, slice))
            .or_else(|| creation::check(case, slice))
            .or_else(|| gates::check(case, slice, is_in_queue))
            .or_else(|| placement::stale_follower(case, slice))
            .or_else(|| self.scheduling.check(case, slice))
            .or_else(|| containers::check(case, slice))
            .or_else(|| early_end::check(case, slice))
            .or_else(|| case.rulebook.hang(case, slice, |disproof| disproof == Disproof::AllPods))
            .or_else(|| waiting::for_pods(case, slice))
            .or_else(|| hung(case, slice))
            .or_else(|| case.rulebook.hang(case, slice, |_| true))
            .or_else(|| waiting::to_start(case, slice))
            .or_else(|| restarts::check(slice))
            .or_else(|| evictions::check(case, slice))
            .or_else(|| probes::unready(case, slice))
            .unwrap_or(SliceVerdict::Fine(State::Running, String::new()))
    }
}

/// Faults that show only once the pods run, as a wait without end. None is a symptom of another.
fn hung<'a>(case: &Case<'a>, slice: &'a LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let mut causes = workers::check(case, slice);
    causes.extend(service::check(case, slice));
    causes.extend(placement::check(case, slice).or_else(|| hardware::scattered(case, slice)));
    (!causes.is_empty()).then_some(SliceVerdict::Stuck(causes))
}
