//! Reserving counts the parties that are ready. ReserveFailed waits, and starts another attempt.

use jiff::{SignedDuration, Timestamp};
use task_group::keys;

use super::{ending, gates, pods, some_of};
use crate::observed::Observed;
use crate::plan::PassPlan;
use crate::status::{condition, phase, time_text};

/// Kuscia's scheduler compares with this exact text, to tell which parties held the others up.
const WAS_RESERVED: &str =
    "Last reserved resources and need retry since partners doesn't reserve resources";

pub fn plan(seen: &Observed) -> PassPlan {
    let mut plan = PassPlan::keep(seen);
    plan.status.last_transition_time.get_or_insert_with(|| time_text(seen.now));
    pods::link(seen, &mut plan);
    pods::stamp(seen, &mut plan);
    gates::reserve(seen, &mut plan);
    if !seen.we_decide() {
        gates::lift(seen, &mut plan);
        explain_missing_initiator(seen, &mut plan);
    } else if let Some((next, reason)) = outcome(seen, &plan) {
        if next != phase::RESERVED {
            ending::fail_resources(seen, &mut plan, &reason);
        }
        plan.status.set(condition::RESERVED, next == phase::RESERVED, &reason, seen.now);
        plan.status.enter(next, seen.now);
    }
    plan
}

/// A follower never expires, so a misspelt initiator would otherwise leave no trace.
fn explain_missing_initiator(seen: &Observed, plan: &mut PassPlan) {
    let initiator = &seen.group.initiator;
    if seen.namespace(initiator).is_none() && seen.annotation(keys::SELF_INITIATES) != "false" {
        let reason = format!(
            "The initiator's namespace {initiator:?} is not found, so another cluster must decide"
        );
        plan.status.set(condition::RESERVED, false, &reason, seen.now);
    }
}

/// The next phase and the reason for it, unless the attempt is still open.
fn outcome(seen: &Observed, plan: &PassPlan) -> Option<(&'static str, String)> {
    let (quorum, parties) = (seen.group.quorum(), seen.group.parties.len() as i64);
    let short = |of: String| format!("minReservedMembers is {quorum}, but {of}");
    let gone = domains_where(seen, plan, |phase| phase.is_none());
    let failed = domains_where(seen, plan, |phase| phase == Some(phase::FAILED));
    let left_without = |domains: &[String]| parties - domains.len() as i64;
    let deleted = || format!("no TaskResource is left for {}", some_of(&gone, ", "));
    if quorum > parties || parties == 0 {
        Some((phase::FAILED, short(format!("the number of parties is {parties}"))))
    } else if quorum > left_without(&gone) {
        Some((phase::FAILED, short(deleted())))
    } else if left_without(&unreserved(seen, plan)) >= quorum {
        Some((phase::RESERVED, String::new()))
    } else if quorum > left_without(&failed) - gone.len() as i64 {
        // BFIA has no second attempt.
        let is_bfia = seen.label(keys::PROTOCOL) == "bfia";
        let count = format!("{} of {parties} parties failed", failed.len());
        let mut reason = short(format!("{count}: {}", some_of(&failed, ", ")));
        if !gone.is_empty() {
            reason = format!("{reason}; and {}", deleted());
        }
        Some((if is_bfia { phase::FAILED } else { phase::RESERVE_FAILED }, reason))
    } else {
        None
    }
}

/// Whom the attempt is waiting for.
pub fn progress(seen: &Observed) -> String {
    format!("Waiting for {}", some_of(&unreserved(seen, &PassPlan::keep(seen)), ", "))
}

fn unreserved(seen: &Observed, plan: &PassPlan) -> Vec<String> {
    domains_where(seen, plan, |phase| !matches!(phase, Some(phase::RESERVED | phase::SCHEDULABLE)))
}

/// The domain of each party whose TaskResource's phase passes `test`.
fn domains_where(seen: &Observed, plan: &PassPlan, test: fn(Option<&str>) -> bool) -> Vec<String> {
    let parties = seen.group.parties.iter().filter(|party| {
        test(seen.resource_of(party).map(|resource| plan.status_of(resource).phase.as_str()))
    });
    parties.map(|party| party.domain.clone()).collect()
}

pub fn retry(seen: &Observed) -> PassPlan {
    let mut plan = PassPlan::keep(seen);
    let failed_at = seen.status.last_transition_time.as_ref().and_then(|time| time.parse().ok());
    let interval = SignedDuration::from_secs(seen.group.retry_interval());
    let due = failed_at.map(|time: Timestamp| time.checked_add(interval).unwrap_or(Timestamp::MAX));
    if due.is_some_and(|due| seen.now < due) {
        plan.wake_at = due;
        return plan;
    }
    let reason = "A new attempt has begun";
    for resource in seen.own_resources() {
        plan.edit_resource(resource, |status| {
            status.enter_with_condition(phase::RESERVING, reason, seen.now);
            status.turn(phase::RESERVED, false, WAS_RESERVED, seen.now);
            status.turn(phase::FAILED, false, reason, seen.now);
            status.completion_time = None;
        });
    }
    plan.status.retry_count = Some(seen.status.retry_count.unwrap_or(0).saturating_add(1));
    plan.status.enter(phase::RESERVING, seen.now);
    pods::stamp(seen, &mut plan);
    plan
}
