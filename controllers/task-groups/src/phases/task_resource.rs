//! A party's new TaskResource, as Kuscia's scheduler and gateway expect it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::DynamicObject;
use kube::{Resource, ResourceExt};
use serde_json::{Value, json};
use task_group::{Party, keys};

use crate::cluster::WatchedKind;
use crate::observed::{ObjectKey, Observed, ObservedNamespace};
use crate::status::{ObjectStatus, phase, time_text};

pub fn build(
    seen: &Observed,
    party: &Party,
    namespace: &ObservedNamespace,
    key: &ObjectKey,
) -> DynamicObject {
    let data = json!({"spec": spec(seen, party, namespace), "status": status(seen, namespace)});
    let mut resource = DynamicObject::new(&key.name, &WatchedKind::TaskResource.resource())
        .within(&key.namespace)
        .data(data);
    let owner = seen.object.controller_owner_ref(&WatchedKind::Group.resource());
    let owner = owner.map(|owner| OwnerReference { block_owner_deletion: Some(true), ..owner });
    resource.owner_references_mut().extend(owner);
    mark(seen, party, &mut resource);
    resource
}

/// Sets the labels and annotations.
fn mark(seen: &Observed, party: &Party, resource: &mut DynamicObject) {
    let group = &seen.group;
    let mut annotations = Vec::from(keys::INHERITED.map(|key| (key, seen.annotation(key))));
    annotations.push((keys::INITIATOR, group.initiator.clone()));
    annotations.push((keys::GROUP, group.name.clone()));
    let mut protocol = seen.label(keys::PROTOCOL);
    let lists = [(keys::KUSCIA_PARTIES, "kuscia"), (keys::BFIA_PARTIES, "bfia")];
    let has_party = |list| seen.annotation(list).split('_').any(|domain| domain == party.domain);
    if let Some((list, spoken)) = lists.into_iter().find(|(list, _)| has_party(*list)) {
        annotations.push((list, party.domain.clone()));
        if protocol.is_empty() {
            protocol = spoken.into();
        }
    }
    let labels = [(keys::GROUP_UID, group.uid.clone()), (keys::PROTOCOL, protocol)];
    let owned = |(key, value): (&str, String)| (key.to_owned(), value);
    resource.labels_mut().extend(labels.map(owned));
    resource.annotations_mut().extend(annotations.into_iter().map(owned));
}

fn spec(seen: &Observed, party: &Party, namespace: &ObservedNamespace) -> Value {
    let minimum =
        if namespace.partner { party.min_reserved_pods } else { Some(party.local_minimum()) };
    let mut spec = json!({"initiator": seen.group.initiator, "minReservedPods": minimum});
    if !party.pods.is_empty() {
        let pods = seen.pods_of(party).map(|(key, pod)| match pod {
            Ok(pod) if !namespace.partner => {
                json!({"name": key.name, "resources": pod.resources()})
            }
            _ => json!({"name": key.name}),
        });
        spec["pods"] = pods.collect();
    }
    if !party.role.is_empty() {
        spec["role"] = party.role.as_str().into();
    }
    if let Some(seconds @ 1..) = seen.group.resource_reserved_seconds {
        spec["resourceReservedSeconds"] = seconds.into();
    }
    spec
}

fn status(seen: &Observed, namespace: &ObservedNamespace) -> ObjectStatus {
    // Under BFIA only the initiator hears from every party, so the others take them as ready.
    let unheard =
        namespace.partner && namespace.speaks_bfia && !seen.is_local(&seen.group.initiator);
    let (phase, reason) = match unheard {
        true => (phase::RESERVED, "A BFIA partner reports to the initiator only"),
        false => (phase::RESERVING, "Create task resource from task resource group"),
    };
    let mut status =
        ObjectStatus { start_time: Some(time_text(seen.now)), ..ObjectStatus::default() };
    status.enter_with_condition(phase, reason, seen.now);
    status
}
