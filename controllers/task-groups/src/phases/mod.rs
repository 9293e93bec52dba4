//! Each phase is a pure function from what was observed to what to write.
//!
//! ```text
//! Pending → Creating → Reserving → Reserved
//!                        ↓   ↑
//!                     ReserveFailed          any of them → Failed
//! ```

mod creating;
mod ending;
mod gates;
mod pending;
mod pods;
mod reserving;
mod task_resource;
#[cfg(test)]
mod tests;

use crate::observed::Observed;
use crate::plan::PassPlan;
use crate::status::{condition, phase};

pub fn plan(seen: &Observed) -> PassPlan {
    if seen.is_over() {
        return PassPlan::keep(seen);
    }
    let deadline = seen.deadline();
    if deadline.is_some_and(|deadline| seen.now >= deadline) {
        return expire(seen);
    }
    let mut plan = match seen.status.phase.as_str() {
        "" | phase::PENDING => pending::plan(seen),
        phase::CREATING => creating::plan(seen),
        phase::RESERVING => reserving::plan(seen),
        phase::RESERVE_FAILED => reserving::retry(seen),
        phase::RESERVED => ending::reserved(seen),
        phase::FAILED => ending::failed(seen),
        // A phase of a later Kuscia: it can only expire.
        _ => PassPlan::keep(seen),
    };
    plan.wake_at = plan.wake_at.into_iter().chain(deadline).min();
    // These record failed requests, and this status is saved only if every request succeeds.
    if !seen.status.is_complete() {
        for kind in [condition::LISTED, condition::PODS_UPDATED] {
            plan.status.turn(kind, true, "", seen.now);
        }
    }
    plan
}

fn expire(seen: &Observed) -> PassPlan {
    let mut reason = format!("Not reserved within lifecycleSeconds ({})", seen.group.lifecycle());
    let cause = match seen.status.phase.as_str() {
        phase::RESERVING => Some(reserving::progress(seen)),
        phase::CREATING => seen.status.reason_if(condition::CREATED, false).map(Into::into),
        _ => seen.status.reason_if(condition::RESERVED, false).map(Into::into),
    };
    if let Some(cause) = cause {
        reason = format!("{reason}. {cause}");
    }
    let mut plan = PassPlan::keep(seen);
    plan.status.enter(phase::FAILED, seen.now);
    plan.status.set(condition::EXPIRED, true, &reason, seen.now);
    plan
}

/// Shows a failed request in the condition `kind`, or in the phase's own. The phase stays, unless
/// we give up: then it is `Failed`, with that phase's work still to do.
pub fn report_error(seen: &Observed, kind: Option<&str>, error: &str, give_up: bool) -> PassPlan {
    let mut plan = PassPlan::keep(seen);
    if seen.status.is_complete() {
        return plan;
    }
    let (own, reason) = match seen.status.phase.as_str() {
        "" | phase::PENDING => {
            (condition::NAMED, format!("Failed to name task resources, {error}"))
        }
        phase::CREATING => (condition::CREATED, creating::failure(error)),
        phase::RESERVED => (condition::SCHEDULED, error.into()),
        phase::FAILED => (condition::FAILED, error.into()),
        _ => (condition::RESERVED, error.into()),
    };
    let kind = kind.filter(|_| seen.status.phase != phase::CREATING).unwrap_or(own);
    plan.status.set(kind, false, &reason, seen.now);
    if give_up {
        plan.status.enter(phase::FAILED, seen.now);
    } else if plan.status.phase.is_empty() {
        // The schema demands a phase.
        plan.status.enter(phase::PENDING, seen.now);
    }
    plan
}

/// The first few of `items`, so that a group of a thousand pods has a condition that can be read.
fn some_of(items: &[String], separator: &str) -> String {
    const SHOWN: usize = 5;
    match items.split_at(items.len().min(SHOWN)) {
        (shown, []) => shown.join(separator),
        (shown, rest) => format!("{}{separator}and {} more", shown.join(separator), rest.len()),
    }
}
