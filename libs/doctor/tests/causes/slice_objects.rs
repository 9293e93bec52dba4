//! Why a Slice has not formed.

use serde_json::{Value, json};
use slicegate_doctor::State;
use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY, TPU_SLICE};
use slicegate_workloads::slice_objects::keys::{
    HOLD, INJECT_SELECTOR, SELECTION, SLICE_PROVISIONING,
};

use crate::world::{World, condition, manifest, template};

const NAME: &str = "js-train-01234567-tpu-0";

fn jobset(selection: &str) -> Value {
    let mut pod = template("2x2x4");
    pod["spec"]["nodeSelector"] = json!({ACCELERATOR: "tpu7x", TPU_SLICE: NAME});
    pod["metadata"] =
        json!({"labels": {INJECT_SELECTOR: "true"}, "annotations": {TOPOLOGY: "2x2x4"}});
    let mut set = manifest("JobSet", "ml/train", &pod, 4, 1);
    set["metadata"]["uid"] = "01234567-89ab".into();
    set["metadata"]["labels"] = json!({SLICE_PROVISIONING: "sync"});
    set["metadata"]["annotations"] = json!({SELECTION: selection});
    set
}

fn world(workload: Value) -> World {
    let mut world = World::default();
    world.submit(workload);
    world.cover(&["Slice", "JobSet"]);
    world
}

fn add_slice(world: &mut World, name: &str, slice: Value) {
    world.add("accelerator.gke.io/v1beta1", "Slice", name, slice);
}

#[test]
fn a_slice_that_the_provisioner_has_not_made_is_explained() {
    let selected = r#"{"tpu": [["p"]]}"#;
    world(jobset("")).explains("slice-not-formed", &[NAME, "no partitions are selected"]);
    world(jobset(selected)).explains("slice-not-formed", &["ENABLE_SLICE_CONTROLLER"]);
    let mut taken = world(jobset(selected));
    add_slice(&mut taken, "other", json!({"spec": {"partitionIds": ["p"]}}));
    taken.explains("slice-not-formed", &["its partition p is in the Slice other"]);
    let findings = world(jobset("{")).report().findings;
    assert!(findings.iter().any(|it| it.message.contains("is not JSON")), "{findings:#?}");
}

#[test]
fn a_jobset_that_sync_holds_is_stuck_on_its_slice_and_one_that_a_user_suspended_is_not() {
    let mut set = jobset(r#"{"tpu": [["p"]]}"#);
    set["spec"]["suspend"] = true.into();
    let mut world = world(set);
    world.remove(&["Pod"]);
    let failed = condition("Ready", "False", "FAILED", "a link is down");
    add_slice(&mut world, NAME, json!({"status": {"conditions": [failed]}}));
    world.is(State::Suspended, "");
    world.get("JobSet", "train")["metadata"]["annotations"][HOLD] = "1".into();
    world.explains("slice-not-formed", &[NAME, "a link is down"]);
}

#[test]
fn the_slices_of_the_slice_scheduler_are_read() {
    let mut world = World::pending("JobSet");
    let metadata = json!({
        "labels": {"cloud.google.com/slice-owner-name": "train", "cloud.google.com/slice-owner-namespace": "ml"},
        "annotations": {"cloud.google.com/managed-by": "slice-scheduler"},
        "creationTimestamp": crate::world::ago(crate::world::HOUR),
    });
    add_slice(&mut world, "p-tpu-0", json!({"metadata": metadata}));
    world.explains(
        "slice-not-formed",
        &["p-tpu-0 has no partitions, as slice-scheduler has given it none"],
    );
}
