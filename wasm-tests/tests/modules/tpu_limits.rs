//! The built `tpu-limits` module. Its crate tests how each thing is counted.

use serde_json::json;
use slicegate_harness::creation_review;
use wasm_tests::workloads::*;
use wasm_tests::{Edit, Subject};

fn at_most(chips: u32) -> Subject {
    Subject::new("tpu-limits").settings(json!({"rules": [{"maxChips": chips}]}))
}

#[test]
fn every_kind_is_held_to_the_limit() {
    let kinds = [job, cron_job, jobset, lws, deployment, stateful_set, pod].map(|kind| kind(v6e()));
    let [fits, small] = [16, 15].map(|chips| at_most(chips).context([runtime(v6e())]));
    for object in kinds.into_iter().chain([pathways_job(), train_job()]) {
        assert_eq!(fits.create(&object).admitted(), &object);
        small.create(&object).assert_denied("the workload has 16 chips");
        assert_eq!(small.update(&object, &object).admitted(), &object);
    }
}

#[test]
fn a_request_to_scale_up_is_counted_from_its_workload() {
    let scale = |replicas: u32| object("autoscaling/v1", "Scale", json!({"replicas": replicas}));
    let review = creation_review(&scale(8))
        .with("/request/operation", "UPDATE")
        .with(
            "/request/resource",
            json!({"group": "apps", "version": "v1", "resource": "deployments"}),
        )
        .with("/request/subResource", "scale")
        .with("/request/oldObject", scale(4));
    let answer = at_most(16).context([deployment(v6e())]).review(&review);
    answer.assert_denied("32 chips (8 pods × 4 chips), but rules[0] of tpu-limits");
}
