//! Reserved and Failed: pass the result on to the TaskResources, and complete the group.

use super::{gates, pods};
use crate::observed::Observed;
use crate::plan::PassPlan;
use crate::status::{condition, phase};

pub fn reserved(seen: &Observed) -> PassPlan {
    let mut plan = PassPlan::keep(seen);
    if !seen.status.is_complete() {
        for resource in seen.own_resources() {
            plan.edit_resource(resource, |status| {
                // The quorum was met without a party that failed, and it holds no nodes.
                if status.phase != phase::FAILED {
                    status.enter_with_condition(
                        phase::SCHEDULABLE,
                        "The group is reserved",
                        seen.now,
                    );
                }
                status.complete(seen.now);
            });
        }
        plan.status.set(condition::SCHEDULED, true, "", seen.now);
        plan.status.complete(seen.now);
    }
    pods::link(seen, &mut plan);
    gates::lift(seen, &mut plan);
    plan
}

pub fn failed(seen: &Observed) -> PassPlan {
    let mut plan = PassPlan::keep(seen);
    fail_resources(seen, &mut plan, "The group has failed");
    plan.status.set(condition::FAILED, true, "", seen.now);
    plan.status.complete(seen.now);
    plan
}

pub fn fail_resources(seen: &Observed, plan: &mut PassPlan, reason: &str) {
    for resource in seen.own_resources() {
        plan.edit_resource(resource, |status| {
            status.enter_with_condition(phase::FAILED, reason, seen.now);
            status.complete(seen.now);
        });
    }
}
