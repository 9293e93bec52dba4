//! Containers that run, and never get as far as being ready.

use crate::case::{Case, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{NEVER_READY, PROBE_KILLS, WORKER_CRASHING};
use crate::slice::LiveSlice;
use crate::snapshot::{Event, Pod, WorkContainer};
use crate::text::{count, duration, quoted};

/// The seconds that a model may take to load, unless its own probes allow more.
const LOAD: i64 = 60 * 60;
/// The exit codes of a program that was told to stop.
const STOPPED: [i64; 3] = [0, 137, 143];
/// The restarts from which a container that is up just now counts as crashing.
const LOOP: u64 = 3;

pub(super) fn kills<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
    let killed = containers(slice).filter(|(pod, it)| {
        !it.is_running || it.restarts > 1 && pod.status.is_unready && is_young(case, it)
    });
    let killed: Vec<_> =
        killed.filter_map(|(pod, it)| Some((pod, it, killer(case, pod, it)?))).collect();
    let (_, container, event) = killed.first()?;
    let life = container.exit.or(container.last_exit).and_then(|exit| exit.life());
    let after = life.map(|it| format!(" after {}", duration(it))).unwrap_or_default();
    let (probe, fix) = if event.message.to_lowercase().contains("startup probe") {
        (
            "startup",
            "raise the startupProbe's failureThreshold, so that it allows for the whole load",
        )
    } else if container.has_startup_probe {
        (
            "liveness",
            "let the startupProbe pass only once it is loaded, or raise the livenessProbe's failureThreshold",
        )
    } else {
        (
            "liveness",
            "add a startupProbe that allows for the whole load. The liveness probe then waits for it",
        )
    };
    let message = format!(
        "Its {probe} probe kills the container {:?}{after}: {}.",
        container.name,
        quoted(&event.message)
    );
    let pods: Vec<_> = killed.iter().map(|(pod, ..)| *pod).collect();
    let cause = Cause::new(
        PROBE_KILLS,
        &pods,
        message,
        format!("If the model is still loading by then, {fix}."),
    );
    Some(cause.alike("probe").since(first_failure(&pods)))
}

/// The kubelet's word that a probe ended the container's last run.
pub(super) fn killer<'a>(
    case: &Case<'a>,
    pod: &Pod,
    container: &WorkContainer,
) -> Option<&'a Event> {
    let exit = container.exit.or(container.last_exit).filter(|exit| !exit.is_out_of_memory)?;
    let events = failed_probes(case, pod).filter(|event| event.is_since(exit.started));
    // A probe also fails while a program is on its way to a crash of its own.
    let kills = events.filter(|event| event.reason == "Killing" || STOPPED.contains(&exit.code));
    kills.max_by_key(|event| (event.is_warning, event.time, &event.message))
}

pub(super) fn failed_probes<'a>(
    case: &Case<'a>,
    pod: &Pod,
) -> impl Iterator<Item = &'a Event> + use<'a> {
    const TEXTS: [&str; 4] = [
        "Liveness probe failed",
        "Startup probe failed",
        "failed liveness probe",
        "failed startup probe",
    ];
    let events = case.snapshot.events_of(&pod.key()).iter();
    events.filter(|event| TEXTS.iter().any(|text| event.message.contains(text)))
}

/// Between two crashes, a container runs.
pub(super) fn crash_loop<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
    let (pod, container, exit) = containers(slice).find_map(|(pod, it)| {
        let exit = it
            .last_exit
            .filter(|exit| exit.code != 0 && exit.life().is_some_and(|life| life < LOAD))?;
        let works = slice.passes_own_probes()
            || case.snapshot.log(pod, it, false).is_some_and(|it| it.has_progress);
        (it.restarts >= LOOP && is_young(case, it) && !works).then_some((pod, it, exit))
    })?;
    let message = format!(
        "A pod has a container, {:?}, that has started {} times. Its last run ended with exit code {} after {}.",
        container.name,
        container.restarts + 1,
        exit.code,
        duration(exit.life()?)
    );
    let cause = Cause::new(WORKER_CRASHING, &[pod], message, super::containers::READ_THE_LOG);
    Some(cause.alike("loop").since(first_failure(&[pod])))
}

/// It has not yet outlived its last run.
fn is_young(case: &Case, container: &WorkContainer) -> bool {
    let life = container.last_exit.and_then(|exit| exit.life()).unwrap_or(0);
    container.started.is_some() && case.is_within(life.saturating_add(STEP), container.started)
}

pub(super) fn first_failure(pods: &[&Pod]) -> Option<i64> {
    pods.iter().flat_map(|pod| [pod.status.ended, pod.status.unready_since]).flatten().min()
}

pub(super) fn unready<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let since = |pod: &Pod| pod.status.unready_since.max(pod.status.started);
    let unready = containers(slice).filter(|(pod, it)| it.is_running && pod.status.is_unready);
    let late =
        unready.clone().filter(|(pod, it)| !case.is_within(LOAD.max(it.patience), since(pod)));
    let late: Vec<_> = late.map(|(pod, _)| pod).collect();
    if case.is_waived(slice, &NEVER_READY) {
        return None;
    }
    let Some(first) = late.iter().filter_map(|pod| since(pod)).min() else {
        let mut pods: Vec<_> = unready.map(|(pod, _)| &pod.name).collect();
        pods.dedup();
        return (!pods.is_empty()).then(|| {
            SliceVerdict::starting(format!("{} to become ready", count(pods.len(), "pod")))
        });
    };
    let events = late.iter().flat_map(|pod| case.snapshot.events_of(&pod.key()));
    let probe =
        events.filter(|it| it.reason == "Unhealthy").max_by_key(|it| (it.time, &it.message));
    let said =
        probe.map(|it| format!(" The kubelet says {}.", quoted(&it.message))).unwrap_or_default();
    let message =
        format!("A pod runs, and has not been ready for {}.{said}", duration(case.now - first));
    let fix = "Read its log, and see that its readiness probe has the right port and path. If it does load for \
               so long, give it a startupProbe that says so.";
    Some(Cause::new(NEVER_READY, &late, message, fix).alike("unready").since(Some(first)).into())
}

fn containers<'a>(
    slice: &LiveSlice<'a>,
) -> impl Iterator<Item = (&'a Pod, &'a WorkContainer)> + Clone {
    slice.pods.iter().flat_map(|pod| pod.containers.iter().map(move |it| (*pod, it)))
}
