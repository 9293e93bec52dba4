use std::rc::Rc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use slicegate_tpu::keys::{ACCELERATOR, KUEUE_QUEUE, TOPOLOGY};
use slicegate_workloads::slice_objects::keys::*;

use super::decide::{Inventory, Steps, decide};
use super::*;
use crate::fixtures::settings;

const FIRST: &str = "js-train-01234567-w-0";

/// One replica on partition `a`, with the finalizer.
fn jobset(mode: &str) -> Value {
    let spec = json!({"nodeSelector": {ACCELERATOR: "tpu-v7x"}});
    let pod = json!({"metadata": {"annotations": {TOPOLOGY: "4x4x4"}}, "spec": spec});
    json!({
        "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet",
        "metadata": {
            "namespace": "ml", "name": "train", "uid": "01234567-89ab", "generation": 5, "finalizers": [FINALIZER],
            "labels": {SLICE_PROVISIONING: mode}, "annotations": {SELECTION: r#"{"w": [["a"]]}"#},
        },
        "spec": {"replicatedJobs": [{"name": "w", "template": {"spec": {"template": pod}}}]},
    })
}

fn with(mut object: Value, outer: &str, field: &str, value: impl Into<Value>) -> Value {
    object.pointer_mut(outer).unwrap()[field] = value.into();
    object
}

fn slice(name: &str, partition: &str) -> Value {
    json!({
        "metadata": {"name": name, "labels": {OWNER_KIND: "jobset", OWNER_NAME: "train", OWNER_NAMESPACE: "ml"}},
        "spec": {"topology": "4x4x4", "partitionIds": [partition]},
        "status": {"conditions": [{"type": "Ready", "status": "True", "reason": "ACTIVE"}]},
    })
}

fn in_state(status: &str, reason: &str, message: &str) -> Value {
    let ready = json!({"type": "Ready", "status": status, "reason": reason, "message": message});
    with(slice(FIRST, "a"), "/status", "conditions", json!([ready]))
}

fn terminating(object: Value) -> Value {
    with(object, "/metadata", "deletionTimestamp", "2026-01-01T00:00:00Z")
}

/// When the Slices are `age` seconds old.
fn steps_at(age: u64, workload: &Value, slices: &[Value]) -> Steps {
    let settings = settings(&[("SLICE_RECREATE_CONDITIONS", "FAILED, SliceCreationFailed:'a, b'")]);
    let owner =
        SliceOwner { kind: OwnerKind::JobSet, namespace: "ml".into(), name: "train".into() };
    let inventory = Inventory::new(slices.iter().map(Slice::of).map(Rc::new).collect());
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(age);
    decide(
        &owner,
        SliceWorkload::of(owner.kind, workload).as_ref(),
        &inventory,
        &settings.slices,
        now,
    )
}

fn steps(workload: &Value, slices: &[Value]) -> Steps {
    steps_at(60, workload, slices)
}

fn deleted(steps: &Steps) -> Vec<&str> {
    steps.deletions.iter().map(|(slice, _)| slice.name.as_str()).collect()
}

#[test]
fn a_new_workload_gets_the_finalizer_and_its_slice_and_then_nothing_more() {
    let first = steps(&with(jobset("async"), "/metadata", "finalizers", json!([])), &[]);
    assert_eq!(
        (first.edit, &*first.creations[0].0),
        (WorkloadEdit { finalizer: Some(true), ..Default::default() }, FIRST)
    );
    assert!(!steps(&jobset("sync"), &[slice(FIRST, "a")]).has_writes());
}

#[test]
fn slices_past_the_replicas_or_of_an_earlier_uid_go_and_those_of_others_stay() {
    let foreign = with(slice("foreign", "d"), "/metadata", "labels", json!({}));
    let all = [
        slice(FIRST, "a"),
        slice("js-train-01234567-w-1", "b"),
        slice("js-train-ffffffff-w-0", "c"),
        foreign,
    ];
    assert_eq!(
        deleted(&steps(&jobset("async"), &all)),
        ["js-train-01234567-w-1", "js-train-ffffffff-w-0"]
    );
    assert_eq!(deleted(&steps(&Value::Null, &all)).len(), 3);
}

#[test]
fn a_slice_with_other_partitions_or_another_topology_is_deleted_before_it_is_made_again() {
    for old in [slice(FIRST, "b"), with(slice(FIRST, "a"), "/spec", "topology", "2x2x2")] {
        let first = steps(&jobset("async"), std::slice::from_ref(&old));
        assert_eq!((deleted(&first), first.creations.len()), (vec![FIRST], 0));
        assert!(!steps(&jobset("async"), &[terminating(old)]).has_writes());
    }
}

#[test]
fn a_partition_is_not_taken_from_any_slice_even_one_that_is_going() {
    let steps = steps(
        &jobset("async"),
        &[terminating(with(slice("other", "a"), "/metadata", "labels", json!({})))],
    );
    assert!(!steps.has_writes());
    assert_eq!(steps.waits, [(FIRST.into(), "its partition a is in the Slice other".into())]);
}

#[test]
fn only_a_listed_failure_that_is_old_enough_is_made_again() {
    for (age, slice, goes) in [
        (60, in_state("False", "FAILED", ""), true),
        (59, in_state("False", "FAILED", ""), false),
        (60, in_state("Unknown", "SliceCreationFailed", "x a, b y"), true),
        (60, in_state("False", "SliceCreationFailed", "a"), false),
        (60, in_state("False", "ACTIVATING", ""), false),
    ] {
        assert_eq!(
            steps_at(age, &jobset("async"), std::slice::from_ref(&slice)).has_writes(),
            goes,
            "{slice}"
        );
    }
}

#[test]
fn a_bad_or_missing_selection_makes_and_deletes_nothing() {
    for selection in ["{", r#"{"w": [[]]}"#, ""] {
        let set = with(jobset("async"), "/metadata/annotations", SELECTION, selection);
        assert!(
            !steps(&set, &[]).has_writes()
                && !steps(&set, &[in_state("False", "FAILED", "")]).has_writes()
        );
    }
}

#[test]
fn the_finalizer_goes_after_the_slices_however_the_workload_stops_asking() {
    let completed = json!({"conditions": [{"type": "Completed", "status": "True"}]});
    for set in [
        terminating(jobset("sync")),
        jobset("false"),
        with(jobset("sync"), "", "status", completed),
    ] {
        let first = steps(&set, &[slice(FIRST, "a")]);
        assert_eq!((deleted(&first), first.edit.finalizer), (vec![FIRST], None));
        assert!(!steps(&set, &[terminating(slice(FIRST, "a"))]).has_writes());
        assert_eq!(
            steps(&set, &[]).edit,
            WorkloadEdit { finalizer: Some(false), ..Default::default() }
        );
    }
}

#[test]
fn a_slice_of_the_older_name_is_kept_and_the_name_is_noted_for_the_policy() {
    let set = with(jobset("async"), "/spec/replicatedJobs/0", "name", "coordinators");
    let set = with(set, "/metadata/annotations", SELECTION, r#"{"coordinators": [["a"]]}"#);
    let older = "js-train-01234567-coordinato-0";
    let first = steps(&set, &[slice(older, "a")]);
    assert_eq!(
        (first.edit.long_names.as_deref(), first.deletions.len(), first.creations.len()),
        (Some(older), 0, 0)
    );
    let noted = with(set, "/metadata/annotations", LONG_NAMES, older);
    assert!(!steps(&noted, &[slice(older, "a")]).has_writes());
    assert_eq!(steps(&noted, &[]).creations[0].0, older);
}

#[test]
fn sync_suspends_until_every_slice_is_ready_and_a_terminating_one_is_not() {
    let suspend = |slice| steps(&jobset("sync"), &[slice]).edit;
    let held = WorkloadEdit { suspend: Some(true), hold: Some(Some(6)), ..Default::default() };
    assert_eq!(suspend(in_state("False", "ACTIVATING", "")), held);
    assert_eq!(suspend(terminating(slice(FIRST, "a"))), held);
    assert_eq!(suspend(in_state("Unknown", "ACTIVE", "")), WorkloadEdit::default());
    assert_eq!(steps(&jobset("async"), &[]).edit, WorkloadEdit::default());
}

#[test]
fn sync_ends_only_its_own_suspension() {
    let suspended = with(jobset("sync"), "/spec", "suspend", true);
    let held = |since: &str| with(suspended.clone(), "/metadata/annotations", HOLD, since);
    let queued = |set| with(set, "/metadata/labels", KUEUE_QUEUE, "q");
    for (set, expected) in [
        (held("5"), Some(false)),
        (held("4"), Some(false)),
        (with(held("5"), "/metadata/labels", SLICE_PROVISIONING, "async"), Some(false)),
        (suspended.clone(), None),
        // A user has resumed it and suspended it again.
        (held("3"), None),
        (queued(held("5")), None),
    ] {
        assert_eq!(steps(&set, &[slice(FIRST, "a")]).edit.suspend, expected, "{set}");
    }
    assert_eq!(steps(&queued(jobset("sync")), &[]).edit.suspend, None);
    assert_eq!(steps(&suspended, &[]).edit, WorkloadEdit::default());
}
