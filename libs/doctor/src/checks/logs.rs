//! Puts what the logs say beside what the objects show, and says which logs would tell more.

use slicegate_kit::Code;

use super::evidence::{self, Blame, LogEvidence, Said};
use super::{network, restarts};
use crate::case::Case;
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{
    ERROR_IN_LOG, NETWORK_POLICY, NEVER_READY, PEER_LOST, WORKER_CRASHING, WORKER_ENDED,
    WORKER_RESTARTED,
};
use crate::logs::{Circumstance, LineClass, LogName};
use crate::report::State;
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::text::{count, quoted, some_of};

/// The objects show these faults, and only a log shows why.
const UNEXPLAINED: [Code; 4] = [WORKER_CRASHING, WORKER_RESTARTED, WORKER_ENDED, NEVER_READY];

pub(super) fn refine<'a>(
    case: &Case<'a>,
    slice: &LiveSlice<'a>,
    verdict: SliceVerdict<'a>,
) -> SliceVerdict<'a> {
    match verdict {
        SliceVerdict::Stuck(mut causes) => {
            let unexplained = causes.iter_mut().filter(|it| UNEXPLAINED.contains(&it.code));
            unexplained.for_each(|cause| explain(case, slice, cause));
            SliceVerdict::Stuck(causes)
        }
        _ if is_up(slice, &verdict) => hang(case, slice).unwrap_or(verdict),
        _ => verdict,
    }
}

fn is_up(slice: &LiveSlice, verdict: &SliceVerdict) -> bool {
    matches!(verdict, SliceVerdict::Fine(State::Running | State::Starting, _))
        && !slice.is_short()
        && !slice.is_ending()
        && slice.pods.iter().flat_map(|pod| &pod.containers).all(|it| it.is_running)
        && slice.pods.iter().all(|pod| pod.is_running())
}

fn hang<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let evidence = LogEvidence::new(case, slice, false);
    let block = network::block(case, slice).filter(|_| !case.is_waived(slice, &NETWORK_POLICY));
    let Some(blame) = evidence.blame(case) else {
        let logs = slice.pods.iter().flat_map(|pod| {
            pod.containers.iter().filter_map(|it| case.snapshot.log(pod, it, false))
        });
        let works = slice.passes_own_probes() || logs.into_iter().any(|it| it.has_progress);
        let block = block.filter(|_| case.enforces_policies && !works)?;
        return Some(
            block.cause(slice, "The cluster runs an agent that enforces such policies.").into(),
        );
    };
    let (Blame::Cause(said) | Blame::Peers(said, _)) = blame;
    let signature = said.hit.signature;
    let started = slice.pods.iter().filter_map(|pod| pod.status.started).max();
    let waits_since =
        started.max(said.hit.time.filter(|_| signature.only == Some(Circumstance::AtTheEnd)));
    if signature.class == LineClass::Waiting
        && waits_since.is_some()
        && case.is_within(restarts::MEETING, waits_since)
    {
        return Some(SliceVerdict::starting("its workers wait for each other"));
    }
    if let Some(block) = block.filter(|_| !said.is_cause) {
        return Some(block.cause(slice, &format!("{}.", says(said))).into());
    }
    let code = if said.is_cause { ERROR_IN_LOG } else { PEER_LOST };
    // The worker that is to blame may have started again.
    let blame = LogEvidence::new(case, slice, !said.is_cause).blame(case).unwrap_or(blame);
    let mut cause =
        Cause::new(code, &slice.pods, "Every pod runs.".into(), "").since(said.hit.time);
    tell(case, &evidence, blame, &mut cause);
    (!case.is_waived(slice, &cause.code)).then(|| cause.into())
}

fn explain<'a>(case: &Case<'a>, slice: &LiveSlice<'a>, cause: &mut Cause<'a>) {
    let evidence = LogEvidence::new(case, slice, true);
    match evidence.blame(case) {
        Some(blame) => tell(case, &evidence, blame, cause),
        None => {
            let first = cause.pods.iter().min_by_key(|pod| pod.status.ended.unwrap_or(i64::MAX));
            cause.message += &first.and_then(|pod| last_words(case, pod)).unwrap_or_default();
        }
    }
}

fn tell<'a>(case: &Case<'a>, evidence: &LogEvidence<'a>, blame: Blame<'a>, cause: &mut Cause<'a>) {
    let (Blame::Cause(said) | Blame::Peers(said, _)) = blame;
    let signature = said.hit.signature;
    let line = format!("{}: {}.", says(said), signature.meaning);
    cause.message += &match blame {
        Blame::Cause(_) => {
            let alike =
                evidence.lines.iter().filter(|it| std::ptr::eq(it.hit.signature, signature));
            cause.pods = alike.map(|it| it.pod).chain([said.pod]).collect();
            let has_victims =
                evidence.lines.iter().any(|it| !it.is_cause && it.pod.name != said.pod.name);
            format!(" {line}{}", if has_victims { " Its peers only report its loss." } else { "" })
        }
        Blame::Peers(_, culprits) if culprits.is_empty() => {
            format!(" {line} The logs do not tell which.")
        }
        Blame::Peers(_, culprits) => {
            let words = last_words(case, culprits[0]).unwrap_or_default();
            let names = some_of(culprits.iter().map(|pod| &pod.name));
            cause.pods = culprits;
            format!(" The fault is with pod {names}. {line}{words}")
        }
    };
    cause.advice = signature.fix.as_str().into();
    cause.likeness = Some(&signature.meaning);
}

fn says(Said { pod, hit, is_previous, .. }: Said) -> String {
    let log = if is_previous { "previous log" } else { "log" };
    format!("The {log} of pod {} says {}", pod.name, quoted(&hit.quote))
}

/// A sentence on an error that has no signature.
fn last_words(case: &Case, pod: &Pod) -> Option<String> {
    let mut digests = pod.containers.iter().flat_map(|it| evidence::digests(case, pod, it, true));
    let line = digests
        .find_map(|(digest, _, has_ended)| digest.exception.as_ref().filter(|_| has_ended))?;
    Some(format!(" The last error in the log of pod {} is {}.", pod.name, quoted(line)))
}

/// All logs of a slice that has failed or has an alarming line, and else a sample.
pub(crate) fn wanted(slice: &LiveSlice, verdict: &SliceVerdict) -> Vec<LogName> {
    let has = |codes: &[Code]| verdict.is_stuck_for(codes);
    let has_failed = has(&UNEXPLAINED);
    let mut pods: Vec<_> = evidence::pods(slice, has_failed).collect();
    if is_up(slice, verdict) || has(&[NETWORK_POLICY]) {
        // Often only the first worker prints its progress.
        let first = pods.iter().find(|pod| pod.is_first_host()).or(pods.first());
        let other = pods.iter().max_by_key(|pod| (pod.status.has_restarted, !pod.is_first_host()));
        pods = first.into_iter().chain(other).copied().collect();
    } else if !has_failed && !has(&[ERROR_IN_LOG, PEER_LOST]) {
        return Vec::new();
    }
    let containers = pods.into_iter().chain(evidence::helpers(slice, has_failed));
    let containers = containers
        .flat_map(|pod| pod.containers.iter().filter(|it| it.has_log()).map(move |it| (pod, it)));
    let names = containers.flat_map(|(pod, it)| {
        let previous = (it.restarts > 0 && it.is_running).then(|| pod.log_name(it, true));
        previous.into_iter().chain([pod.log_name(it, false)])
    });
    names.collect()
}

/// What "running" rests on.
pub(crate) fn seen(case: &Case, slice: &LiveSlice) -> String {
    let is_read =
        |pod: &&&Pod| pod.containers.iter().any(|it| case.snapshot.log(pod, it, false).is_some());
    let pods = if slice.passes_own_probes() { "pods pass their probes" } else { "pods are up" };
    match slice.pods.iter().filter(is_read).count() {
        0 => format!("{pods}, no log was read"),
        logs => format!("{pods}, no known fault in {}", count(logs, "log")),
    }
}
