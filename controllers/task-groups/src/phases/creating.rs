//! Creating: a TaskResource for each party, and its pods linked to it.

use task_group::{Mode, Party};

use super::{gates, pending, pods, some_of, task_resource};
use crate::observed::{ObjectKey, Observed, ObservedNamespace, TaskResource};
use crate::plan::PassPlan;
use crate::status::{condition, phase};

pub fn plan(seen: &Observed) -> PassPlan {
    // A namespace that came late may be a partner's, and the spec may have been edited.
    if let Some(refusal) = pending::refuse_if_impossible(seen) {
        return refusal;
    }
    let mut plan = PassPlan::keep(seen);
    let mut awaited = Vec::new();
    for party in seen.group.parties.iter().filter(|party| party.controlled || seen.we_decide()) {
        awaited.extend(ensure_resource(seen, party, &mut plan));
    }
    awaited.dedup();
    pods::link(seen, &mut plan);
    gates::reserve(seen, &mut plan);
    if !awaited.is_empty() {
        plan.status.set(condition::CREATED, false, &failure(&some_of(&awaited, "; ")), seen.now);
    } else if plan.new_resources.is_empty() {
        // Pods need the UID of a new TaskResource, so they are linked in the pass after it.
        plan.status.set(condition::CREATED, true, "", seen.now);
        plan.status.enter(phase::RESERVING, seen.now);
    }
    plan
}

pub fn failure(cause: &str) -> String {
    format!("Failed to create task resource, {cause}")
}

/// Plans the party's TaskResource if it can be made, and gives what the party still waits for.
fn ensure_resource(seen: &Observed, party: &Party, plan: &mut PassPlan) -> Vec<String> {
    let namespace = match usable_namespace(seen, &party.domain) {
        Ok(namespace) => namespace,
        Err(why) => return vec![why],
    };
    let key = seen.resource_key(party);
    let existing = seen.resources.get(&key);
    if let Some(foreign) = existing.filter(|resource| !seen.owns(resource)) {
        return vec![name_taken(seen, &key, foreign)];
    }
    // Pods are needed to link them, and to say in a local TaskResource what they ask for.
    let needs_pods = party.controlled || !namespace.partner && existing.is_none();
    let awaited = if needs_pods { awaited_pods(seen, party) } else { Vec::new() };
    if existing.is_some() || !namespace.partner && !awaited.is_empty() {
        return awaited;
    }
    // A BFIA partner starts as reserved if the initiator is elsewhere. That is not known yet while
    // the initiator is one of our parties and has no namespace.
    let initiator = &seen.group.initiator;
    let is_ours = seen.group.parties.iter().any(|own| own.controlled && own.domain == *initiator);
    if !(namespace.speaks_bfia && is_ours && seen.namespace(initiator).is_none()) {
        let resource = task_resource::build(seen, party, namespace, &key);
        plan.new_resources.insert(key, resource);
    }
    awaited
}

fn usable_namespace<'a>(seen: &'a Observed, name: &str) -> Result<&'a ObservedNamespace, String> {
    match seen.namespace(name) {
        None => Err(format!("namespace {name} not found")),
        Some(namespace) if namespace.terminating => {
            Err(format!("namespace {name} is being deleted"))
        }
        Some(namespace) => Ok(namespace),
    }
}

fn awaited_pods(seen: &Observed, party: &Party) -> Vec<String> {
    let missing: Vec<String> = seen.pods_of(party).filter_map(|(_, pod)| pod.err()).collect();
    let present = (party.pods.len() - missing.len()) as i64;
    match seen.mode {
        Mode::Gates if present >= party.local_minimum() => Vec::new(),
        _ => missing,
    }
}

fn name_taken(seen: &Observed, key: &ObjectKey, resource: &TaskResource) -> String {
    let whose = match &resource.owner {
        Some(owner) if owner.name == seen.group.name => "an earlier group of this name".into(),
        Some(owner) => format!("another owner, {:?}", owner.name),
        None => "no group".to_owned(),
    };
    format!("TaskResource {key} already exists and belongs to {whose}")
}
