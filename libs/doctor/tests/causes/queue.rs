//! Kueue's Workloads and GKE's Slice objects. `peer_…` tests compare with real Kueue.

use serde_json::{Value, json};
use slicegate_doctor::State;

use crate::world::{KINDS, World, condition};

const KUEUE: &str = "kueue.x-k8s.io/v1beta2";

/// `ml/train` waits for Kueue, which says `status` of it.
fn queued(kind: &str, status: Value) -> World {
    let mut world = World::pending(kind);
    if kind == "LeaderWorkerSet" {
        for pod in world.pods("train") {
            pod["spec"]["schedulingGates"] = json!([{"name": "kueue.x-k8s.io/admission"}]);
            pod["metadata"]["labels"]["kueue.x-k8s.io/prebuilt-workload-name"] = "entry".into();
        }
    } else {
        world.keep_pods("train", 0);
        world.get(kind, "train")["spec"]["suspend"] = true.into();
    }
    let owners = json!({"ownerReferences": [{"kind": kind, "name": "train"}]});
    world.add(
        KUEUE,
        "Workload",
        "ml/entry",
        json!({"metadata": owners, "spec": {"queueName": "team"}, "status": status}),
    );
    world
}

fn refused(reason: &str, message: &str) -> Value {
    json!({"conditions": [condition("QuotaReserved", "False", reason, message)]})
}

fn checked(state: &str) -> Value {
    let check = json!({"name": "capacity", "state": state, "message": "Waiting for resources"});
    json!({"conditions": [condition("QuotaReserved", "True", "QuotaReserved", "")], "admissionChecks": [check]})
}

#[test]
fn what_kueue_says_is_the_cause() {
    let evicted = json!({
        "conditions": [
            condition("QuotaReserved", "False", "Pending", "insufficient unused quota for cpu in flavor a"),
            condition("Evicted", "True", "NodeFailures", "a node failed"),
            condition("TPUSliceFailure", "True", "RuntimeFailure", ""),
        ],
        "unhealthyNodes": [{"name": "a-2"}],
        "requeueState": {"count": 3},
    });
    for kind in KINDS {
        for (status, code, text) in [
            (
                refused("Inadmissible", "LocalQueue team doesn't exist"),
                "queue-unavailable",
                "team doesn't exist",
            ),
            (
                refused("Suspended", "ClusterQueue all is inactive"),
                "queue-unavailable",
                "all is inactive",
            ),
            (
                refused("Pending", "resource cpu unavailable in ClusterQueue"),
                "queue-never-fits",
                "cpu unavailable",
            ),
            (
                refused("ExceedsMaxQuota", "Bypassed"),
                "queue-never-fits",
                "Even an empty queue team",
            ),
            (
                checked("Pending"),
                "admission-check-waits",
                "capacity is Pending: “Waiting for resources”",
            ),
            (
                evicted.clone(),
                "queue-evicted",
                "RuntimeFailure. Its unhealthy nodes are a-2. It has been requeued 3 times.",
            ),
        ] {
            queued(kind, status).explains(code, &[text]);
        }
    }
}

#[test]
fn waiting_its_turn_is_a_state_that_names_who_is_ahead() {
    for kind in KINDS {
        let mut world =
            queued(kind, refused("Pending", "insufficient unused quota for cpu in flavor a"));
        world.add(KUEUE, "LocalQueue", "ml/team", json!({"spec": {"clusterQueue": "all"}}));
        for (name, queue) in [("ahead", "all"), ("elsewhere", "another")] {
            let owners = json!({"ownerReferences": [{"kind": "Job", "name": name}]});
            let entry =
                json!({"metadata": owners, "status": {"admission": {"clusterQueue": queue}}});
            world.add(KUEUE, "Workload", &format!("other/job-{name}"), entry);
        }
        world
            .is(State::Queued, "in queue team, behind Job other/ahead: “insufficient unused quota");
    }
}

#[test]
fn where_kueue_says_nothing_a_resource_without_quota_is_named() {
    let covering = |resources: Value| {
        let mut world = queued("JobSet", Value::Null);
        world.add(KUEUE, "LocalQueue", "ml/team", json!({"spec": {"clusterQueue": "all"}}));
        world.add(
            KUEUE,
            "ClusterQueue",
            "all",
            json!({"spec": {"resourceGroups": [{"coveredResources": resources}]}}),
        );
        world
    };
    covering(json!(["google.com/tpu"])).explains("queue-never-fits", &["has no quota for cpu"]);
    covering(json!(["google.com/tpu", "cpu"])).is(State::Queued, "in queue team");
}

#[test]
fn a_suspended_workload_is_no_fault_unless_its_queue_ignores_it() {
    let mut world = queued("JobSet", Value::Null);
    world.remove(&["Workload"]);
    world.is(State::Suspended, "");
    world.get("JobSet", "train")["metadata"]["labels"] =
        json!({"kueue.x-k8s.io/queue-name": "team"});
    world.is(State::Queued, "in queue team");
    world.cover(&["Workload"]);
    world.explains("queue-unavailable", &["Kueue has made no Workload"]);
}

#[test]
fn a_slice_object_is_found_by_its_user_and_never_by_its_name() {
    let by_labels = json!({"labels": {
        "kueue.gke.io/tpu-slice-used-by-namespace": "ml", "kueue.gke.io/tpu-slice-used-by-workload": "entry",
    }});
    let by_annotations = json!({"annotations": {
        "accelerator.gke.io/owner-workload-namespace": "ml", "accelerator.gke.io/owner-workload-name": "entry",
    }});
    for kind in KINDS {
        let with = |metadata: &Value, reason| {
            let mut world = queued(kind, checked("Pending"));
            let status =
                json!({"conditions": [condition("Ready", "False", reason, "too few nodes")]});
            world.add(
                "accelerator.gke.io/v1beta1",
                "Slice",
                "ml-entry",
                json!({"metadata": metadata, "status": status}),
            );
            world
        };
        with(&by_labels, "SliceCreationFailed")
            .explains("slice-not-formed", &["SliceCreationFailed: “too few nodes”"]);
        with(&by_annotations, "INCOMPLETE").explains("slice-not-formed", &["INCOMPLETE"]);
        with(&by_labels, "ACTIVATING").is(State::Starting, "ml-entry is being formed");
        with(&json!({}), "FAILED").finds("admission-check-waits", &[]);
    }
}
