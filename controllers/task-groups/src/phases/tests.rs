//! What needs a clock that can be set, or a state that is hard to hold on a real API server.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use task_group::{Mode, keys};

use super::*;
use crate::observed::{ObjectKey, ObservedNamespace, Summary, TaskResource};

/// A group that was created at second 0, seen at `second`. Its namespace exists, its pod does not.
fn seen_at(second: i64, spec: Value, status: Value) -> Observed {
    let mut group = json!({
        "metadata": {"name": "g", "uid": "uid", "creationTimestamp": "1970-01-01T00:00:00Z"},
        "spec": {"initiator": "north", "parties": [{"domainID": "north", "pods": [{"name": "n0"}]}]},
        "status": status,
    });
    group["spec"].as_object_mut().unwrap().extend(spec.as_object().unwrap().clone());
    let object = Arc::new(serde_json::from_value(group).unwrap());
    let mut seen = Observed::new(object, Mode::Kuscia, at(second));
    seen.namespaces.insert(ObjectKey::new("", "north"), Arc::default());
    seen
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

#[test]
fn an_unset_lifecycle_is_300_seconds() {
    for spec in [json!({}), json!({"lifecycleSeconds": 0})] {
        let plan_at = |second| plan(&seen_at(second, spec.clone(), json!({"phase": "Creating"})));
        assert_eq!(
            (plan_at(299).status.phase.as_str(), plan_at(299).wake_at),
            ("Creating", Some(at(300)))
        );
        assert!(plan_at(300).status.reason_if(condition::EXPIRED, true).is_some());
    }
}

#[test]
fn an_unset_retry_interval_is_30_seconds() {
    let status = json!({"phase": "ReserveFailed", "lastTransitionTime": "1970-01-01T00:00:10Z"});
    let early = seen_at(39, json!({}), status.clone());
    assert!(plan(&early).writes_nothing(&early));
    assert_eq!(plan(&early).wake_at, Some(at(40)));
    assert_eq!(plan(&seen_at(40, json!({}), status)).status.retry_count, Some(1));
}

#[test]
fn only_groups_that_still_wait_expire() {
    let phases =
        ["", "Pending", "Creating", "Reserving", "ReserveFailed", "Later", "Reserved", "Failed"];
    let expires = phases.map(|phase| {
        let plan = plan(&seen_at(1000, json!({}), json!({"phase": phase})));
        plan.status.reason_if(condition::EXPIRED, true).is_some()
    });
    assert_eq!(expires, [true, true, true, true, true, true, false, false]);
}

#[test]
fn a_lifecycle_past_the_end_of_time_never_ends() {
    let plan = plan(&seen_at(1000, json!({"lifecycleSeconds": i64::MAX}), Value::Null));
    assert_eq!((plan.status.phase.as_str(), plan.wake_at), ("Creating", None));
}

#[test]
fn a_spec_that_cannot_be_read_fails_its_group_with_the_field() {
    let status = plan(&seen_at(0, json!({"lifecycleSeconds": "5m"}), Value::Null)).status;
    assert_eq!(status.phase, "Failed");
    let reason = status.reason_if(condition::VALIDATED, false).unwrap();
    assert!(reason.starts_with("spec.lifecycleSeconds is a string"), "{reason}");
}

#[test]
fn a_thousand_missing_pods_make_a_short_condition() {
    let pods: Vec<Value> = (0..1000).map(|index| json!({"name": format!("p{index}")})).collect();
    let spec = json!({"parties": [{"domainID": "north", "pods": pods}]});
    let status = plan(&seen_at(0, spec, json!({"phase": "Creating"}))).status;
    let reason = status.reason_if(condition::CREATED, false).unwrap();
    assert!(reason.ends_with("pod north/p4 not found; and 995 more"), "{reason}");
}

#[test]
fn a_bfia_partner_is_not_taken_as_reserved_because_our_own_namespace_is_late() {
    let spec = json!({"outOfControlledParties": [{"domainID": "east", "minReservedPods": 1}]});
    let mut seen = seen_at(0, spec, json!({"phase": "Creating"}));
    Arc::make_mut(&mut seen.object).metadata.labels =
        Some([(keys::PROTOCOL.into(), "bfia".into())].into());
    let east = ObservedNamespace { partner: true, speaks_bfia: true, terminating: false };
    seen.namespaces.insert(ObjectKey::new("", "east"), Arc::new(east));
    let phases = |seen: &Observed| -> Vec<Value> {
        plan(seen).new_resources.values().map(|new| new.data["status"]["phase"].clone()).collect()
    };
    assert_eq!(phases(&seen), ["Reserving"]);
    seen.namespaces.remove(&ObjectKey::new("", "north"));
    assert!(phases(&seen).is_empty());
}

#[test]
fn a_failed_party_and_a_deleted_one_together_end_an_attempt() {
    let parties = ["north", "south", "east"].map(
        |domain| json!({"domainID": domain, "taskResourceName": "r", "pods": [{"name": "p"}]}),
    );
    let spec = json!({"minReservedMembers": 2, "parties": parties});
    let mut seen = seen_at(0, spec, json!({"phase": "Reserving"}));
    for (domain, phase) in [("north", "Reserved"), ("south", "Failed")] {
        let metadata = json!({"labels": {keys::GROUP_UID: "uid"}});
        let object = json!({"metadata": metadata, "status": {"phase": phase}});
        let resource = TaskResource::of(&serde_json::from_value(object).unwrap());
        seen.resources.insert(ObjectKey::new(domain, "r"), Arc::new(resource));
    }
    let status = plan(&seen).status;
    assert_eq!(status.phase, "ReserveFailed");
    assert_eq!(
        status.reason_if(condition::RESERVED, false).unwrap(),
        "minReservedMembers is 2, but 1 of 3 parties failed: south; and no TaskResource is left \
         for east"
    );
}
