//! Pending: checks the group and names its TaskResources.

use serde_json::json;
use slicegate_kit::{Finding, Severity};
use task_group::{Party, PartyDomain, check, generated_name, name_resources};

use super::some_of;
use crate::observed::Observed;
use crate::plan::PassPlan;
use crate::status::{condition, phase, time_text};

pub fn plan(seen: &Observed) -> PassPlan {
    let mut plan = refuse_if_impossible(seen).unwrap_or_else(|| accept(seen));
    plan.status.start_time.get_or_insert_with(|| time_text(seen.now));
    plan
}

fn accept(seen: &Observed) -> PassPlan {
    let group = &seen.group;
    let mut plan = PassPlan::keep(seen);
    plan.status.set(condition::VALIDATED, true, "", seen.now);
    let mut named = json!({"spec": seen.object.data["spec"]});
    if name_resources(&mut named, group).is_ok() && named["spec"] != seen.object.data["spec"] {
        plan.spec = Some(named["spec"].take());
    }
    // The names may be from a pass that was cut short before it saved the status.
    let is_ours = |party: &Party| party.resource_name == generated_name(group, party);
    if plan.spec.is_some() || group.parties.iter().any(is_ours) {
        plan.status.set(condition::NAMED, true, "", seen.now);
    }
    plan.status.enter(phase::CREATING, seen.now);
    plan
}

/// The policy's checks, knowing which namespaces are partners.
pub fn refuse_if_impossible(seen: &Observed) -> Option<PassPlan> {
    let domain_of = |party: &Party| match seen.namespace(&party.domain) {
        _ if !party.controlled && !seen.we_decide() => PartyDomain::Unknown,
        Some(namespace) if namespace.partner => PartyDomain::Partner,
        Some(_) => PartyDomain::Local,
        None => PartyDomain::Unknown,
    };
    let findings = check(&seen.group, domain_of);
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    let errors: Vec<String> = errors.map(Finding::text).collect();
    if errors.is_empty() {
        return None;
    }
    let reason = seen.unreadable.clone().unwrap_or_else(|| some_of(&errors, " "));
    let mut plan = PassPlan::keep(seen);
    plan.status.set(condition::VALIDATED, false, &reason, seen.now);
    plan.status.enter(phase::FAILED, seen.now);
    Some(plan)
}
