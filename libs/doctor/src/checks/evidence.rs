//! What the logs of a slice's pods say, and whose fault that is.

use super::probes;
use crate::case::Case;
use crate::logs::{Circumstance, Digest, Hit, LineClass};
use crate::slice::LiveSlice;
use crate::snapshot::{Pod, WorkContainer};

/// A symptom that comes this many milliseconds before every cause does not follow from one.
const SKEW: i64 = 60 * 1000;

/// One line of one pod's log.
#[derive(Clone, Copy)]
pub(super) struct Said<'a> {
    pub pod: &'a Pod,
    pub hit: &'a Hit,
    pub is_cause: bool,
    pub is_previous: bool,
}

pub(super) struct LogEvidence<'a> {
    /// The pods of one program: a slice's, or those of all slices of a multislice job.
    pods: Vec<&'a Pod>,
    /// The earliest first.
    pub lines: Vec<Said<'a>>,
}

pub(super) enum Blame<'a> {
    /// A line that gives the cause.
    Cause(Said<'a>),
    /// A symptom, and the workers that it is a symptom of, if those are known.
    Peers(Said<'a>, Vec<&'a Pod>),
}

impl<'a> LogEvidence<'a> {
    /// With `has_failed`, it includes the runs that have ended.
    pub fn new(case: &Case<'a>, slice: &LiveSlice<'a>, has_failed: bool) -> Self {
        let of = |pods: Vec<&'a Pod>| {
            let all = pods.iter().copied().chain(helpers(slice, has_failed));
            let mut lines: Vec<_> =
                all.flat_map(|pod| said_by(case, slice, pod, has_failed)).collect();
            let has_clocks = lines.iter().all(|it| it.hit.clock.is_some());
            lines.sort_by_key(|it| {
                (it.hit.clock.filter(|_| has_clocks), it.pod.status.ended.unwrap_or(i64::MAX))
            });
            Self { pods, lines }
        };
        let own = of(pods(slice, has_failed).collect());
        let job = |pod: &'a Pod| {
            Some(&pod.worker.as_ref()?.multislice.as_ref().filter(|it| it.slices > 1)?.coordinator)
        };
        match own.pods.first().and_then(|pod| job(pod)).filter(|_| !own.lines.is_empty()) {
            None => own,
            ours => {
                let all = slice.workload.workers.iter().copied();
                of(all.filter(|pod| job(pod) == ours && (has_failed || pod.is_live)).collect())
            }
        }
    }

    pub fn blame(&self, case: &Case<'a>) -> Option<Blame<'a>> {
        let cause = self.lines.iter().find(|it| it.is_cause).copied();
        let mut symptoms = self.lines.iter().filter(|it| !it.is_cause).copied();
        let Some(first) = symptoms.clone().next() else { return cause.map(Blame::Cause) };
        let is_late = |it: &Said| {
            it.hit.clock.zip(first.hit.clock).is_some_and(|(it, first)| it - first > SKEW)
        };
        if let Some(cause) = cause.filter(|it| !is_late(it)) {
            return Some(Blame::Cause(cause));
        }
        let named = symptoms
            .find_map(|it| Some((it, self.named_by(it))).filter(|(_, pods)| !pods.is_empty()));
        let (symptom, culprits) = named.unwrap_or_else(|| (first, self.silent(case)));
        let is_culprits =
            |it: &&Said| culprits.is_empty() || culprits.iter().any(|pod| pod.name == it.pod.name);
        let cause = self.lines.iter().filter(|it| it.is_cause).find(is_culprits);
        Some(cause.map_or(Blame::Peers(symptom, culprits.clone()), |it| Blame::Cause(*it)))
    }

    fn named_by(&self, Said { hit, pod: writer, .. }: Said) -> Vec<&'a Pod> {
        let is_named = |pod: &&Pod| {
            let Some(worker) = pod.worker.as_deref() else { return false };
            let is_host = |host: &String| {
                let label = host.split('.').next();
                pod.name != writer.name
                    && (pod.address.as_ref() == Some(host)
                        || label == worker.hostname.as_deref()
                        || label == Some(&pod.name))
            };
            hit.hosts.iter().any(is_host) || worker.processes().any(|it| hit.tasks.contains(&it))
        };
        self.pods.iter().copied().filter(is_named).collect()
    }

    /// The few workers that do not complain, while their peers do.
    fn silent(&self, case: &Case) -> Vec<&'a Pod> {
        let complainers: std::collections::HashSet<_> =
            self.lines.iter().filter(|it| !it.is_cause).map(|it| &it.pod.name).collect();
        let is_known = |pod: &Pod| {
            pod.containers
                .iter()
                .all(|it| !it.has_log() || case.snapshot.log(pod, it, false).is_some())
        };
        let silent: Vec<_> = self
            .pods
            .iter()
            .copied()
            .filter(|pod| is_known(pod) && !complainers.contains(&pod.name))
            .collect();
        let failed = silent
            .iter()
            .filter(|pod| pod.status.ended.is_some())
            .min_by_key(|pod| pod.status.ended);
        match failed {
            Some(pod) => vec![*pod],
            None if silent.len() <= complainers.len() => silent,
            None => Vec::new(),
        }
    }
}

/// The slice's pods whose logs count.
pub(super) fn pods<'a>(slice: &LiveSlice<'a>, has_failed: bool) -> impl Iterator<Item = &'a Pod> {
    let is_over = has_failed && slice.is_short();
    slice.pods.iter().chain(slice.ended.iter().filter(move |_| is_over)).copied()
}

/// Ray's head, or the like. It speaks for the workload, and its program drives the workers.
pub(super) fn helpers<'a>(
    slice: &LiveSlice<'a>,
    has_failed: bool,
) -> impl Iterator<Item = &'a Pod> + use<'a> {
    slice.workload.helpers.iter().copied().filter(move |pod| pod.is_live || has_failed).take(2)
}

/// Each with whether it is the previous log, and whether its run has ended.
pub(super) fn digests<'a>(
    case: &Case<'a>,
    pod: &Pod,
    container: &WorkContainer,
    has_failed: bool,
) -> Vec<(&'a Digest, bool, bool)> {
    let [current, previous] = [false, true].map(|it| case.snapshot.log(pod, container, it));
    // While a container waits to start again, both are the log of its last run.
    let counts = has_failed && current.is_none_or(|it| container.is_running && !it.has_progress);
    let previous = previous.filter(|_| counts).map(|it| (it, true, true));
    previous.into_iter().chain(current.map(|it| (it, false, !container.is_running))).collect()
}

fn said_by<'a>(
    case: &Case<'a>,
    slice: &LiveSlice<'a>,
    pod: &'a Pod,
    has_failed: bool,
) -> Vec<Said<'a>> {
    let digests = pod.containers.iter().flat_map(|it| digests(case, pod, it, has_failed));
    let hits = digests.flat_map(|(digest, is_previous, has_ended)| {
        digest
            .hits
            .iter()
            .filter(move |hit| has_ended || !hit.is_passed)
            .map(move |hit| (hit, is_previous))
    });
    let said = hits.filter_map(|(hit, is_previous)| {
        let class = hit.signature.class;
        let holds = match hit.signature.only {
            Some(Circumstance::WithChips) => pod.worker.is_some(),
            Some(Circumstance::WithBucket) => pod.has_bucket,
            Some(Circumstance::WithFailedProbe) => {
                probes::failed_probes(case, pod).next().is_some()
            }
            _ => true,
        };
        let lacks_first = hit.signature.only == Some(Circumstance::WhileFirstRuns)
            && slice
                .pods
                .iter()
                .any(|it| it.is_first_host() && !it.containers.iter().any(WorkContainer::has_log));
        // Where there is no peer to blame, the line is all that there is.
        let is_alone =
            slice.hosts() == 1 && pod.worker.as_ref().is_some_and(|it| it.multislice.is_none());
        let is_cause =
            is_alone || matches!(class, LineClass::Cause | LineClass::Lasting) && !lacks_first;
        let is_disproved = class != LineClass::Lasting && !has_failed && slice.passes_own_probes();
        (holds && !is_disproved).then_some(Said { pod, hit, is_cause, is_previous })
    });
    said.collect()
}
