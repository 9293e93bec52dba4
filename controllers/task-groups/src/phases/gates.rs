//! In `gates` mode, does the part of Kuscia's scheduler. It holds no nodes.

use task_group::{Mode, Party, keys};

use super::{pods, some_of};
use crate::observed::Observed;
use crate::plan::PassPlan;
use crate::status::phase;

/// A local party is reserved for as long as enough of its pods exist.
pub fn reserve(seen: &Observed, plan: &mut PassPlan) {
    for party in parties(seen).filter(|party| seen.is_local(&party.domain)) {
        let Some(resource) = seen.resource_of(party) else { continue };
        let (mut present, mut ungated) = (0, Vec::new());
        for (key, pod) in seen.pods_of(party) {
            present += i64::from(pod.is_ok());
            ungated.extend(pod.is_ok_and(|pod| !pod.gated).then_some(key.name));
        }
        let needed = party.local_minimum();
        let mut reason = format!("Pods: {present} present, {needed} needed");
        if !ungated.is_empty() {
            reason +=
                &format!(". Not held by the gate {}: {}", keys::GATE, some_of(&ungated, ", "));
        }
        plan.edit_resource(resource, |status| match status.phase.as_str() {
            phase::RESERVING if present >= needed => {
                status.enter_with_condition(phase::RESERVED, &reason, seen.now);
            }
            phase::RESERVED if present < needed => {
                status.enter_with_condition(phase::RESERVING, &reason, seen.now);
                status.set(phase::RESERVED, false, &reason, seen.now);
            }
            _ => {}
        });
    }
}

/// Lifts the gate from the pods of each party that is schedulable.
pub fn lift(seen: &Observed, plan: &mut PassPlan) {
    for party in parties(seen) {
        let resource = seen.resource_of(party);
        if resource.is_none_or(|resource| plan.status_of(resource).phase != phase::SCHEDULABLE) {
            continue;
        }
        for (key, pod) in seen.pods_of(party) {
            if pod.is_ok_and(|pod| pod.gated && pods::is_linked(seen, plan, &key)) {
                plan.edit_pod(&key).lift_gate = true;
            }
        }
    }
}

fn parties(seen: &Observed) -> impl Iterator<Item = &Party> {
    seen.group.parties.iter().filter(|party| party.controlled && seen.mode == Mode::Gates)
}
