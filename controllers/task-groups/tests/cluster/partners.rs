//! Parties in other clusters, with the test in the place of Kuscia's gateway.

use serde_json::{Value, json};
use slicegate_harness::eventually;

use crate::support::*;

/// `north` is local. `south` becomes a partner that speaks `protocol`.
fn with_partner(stage: &Stage, protocol: &str, initiator: &str) -> Value {
    let labels = json!({key("role"): "partner", key("interconn-protocols"): protocol});
    let namespaces = stage.cluster.objects("v1", "Namespace", "");
    namespaces.patch(&stage.south, &json!({"metadata": {"labels": labels}}));
    let mut group = group("g", &[party(&stage.north, &["n0"])]);
    group["spec"]["initiator"] = json!(initiator);
    group["spec"]["minReservedMembers"] = json!(2);
    group["spec"]["outOfControlledParties"] =
        json!([{"domainID": stage.south, "minReservedPods": 7, "pods": [{"name": "s0"}]}]);
    group
}

#[test]
fn the_initiator_makes_the_partners_task_resource_and_leaves_its_pods() {
    let stage = Stage::new();
    let mut group = with_partner(&stage, "kuscia", &stage.north);
    group["metadata"]["annotations"] = json!({
        key("interconn-kuscia-parties"): format!("other_{}", stage.south),
        key("interconn-bfia-parties"): stage.south,
    });
    let _controller = stage.controller(&[]);
    stage.reserving(&group);
    let south = stage.resource(&stage.south);
    assert_eq!(phase(&south), "Reserving");
    assert_eq!(
        south["spec"],
        json!({"initiator": stage.north, "minReservedPods": 7, "pods": [{"name": "s0"}]})
    );
    assert_eq!(south["metadata"]["labels"][key("interconn-protocol-type")], "kuscia");
    let annotations = &south["metadata"]["annotations"];
    assert_eq!(annotations[key("interconn-kuscia-parties")], stage.south);
    assert_eq!(annotations[key("interconn-bfia-parties")], Value::Null);

    stage.mark(&stage.north, "Reserved");
    stage.mark(&stage.south, "Reserved");
    stage.wait_for_end("Reserved");
    assert_eq!(phase(&stage.resource(&stage.south)), "Schedulable");
    assert_eq!(
        stage.cluster.pods(&stage.south).get("s0").unwrap()["metadata"]["labels"],
        Value::Null
    );
}

#[test]
fn a_follower_neither_decides_nor_expires_and_lifts_gates_when_told() {
    let stage = Stage::new();
    let group = with_partner(&stage, "kuscia", &stage.south);
    let _controller = stage.controller(&["--mode=gates"]);
    stage.cluster.create(&gated_pod(&stage.north, "n0"));
    stage.cluster.create(&group);
    stage.wait_for_phase("Reserving");
    assert_eq!(phase(&stage.resource(&stage.north)), "Reserved");
    assert!(stage.resources(&stage.south).list().is_empty());

    let group = stage
        .groups()
        .patch("g", &json!({"spec": {"lifecycleSeconds": 1, "minReservedMembers": 1}}));
    let created = time(&group["metadata"]["creationTimestamp"]);
    eventually("the lifecycle is over", || time(&seconds_ago(2)) >= created);
    stage.let_controller_catch_up();
    assert!(is_gated(&stage.pods()[0]));

    stage.mark(&stage.north, "Schedulable");
    eventually("the gate is lifted", || !is_gated(&stage.pods()[0]));
    assert_eq!(phase(&stage.group()), "Reserving");
}

#[test]
fn the_annotation_says_who_initiates_and_is_passed_on() {
    for stated in [true, false] {
        let stage = Stage::new();
        // The namespaces and the label both suggest the opposite.
        let mut group =
            with_partner(&stage, "kuscia", if stated { &stage.south } else { &stage.north });
        let initiates = key("self-cluster-as-initiator");
        group["metadata"]["annotations"] = json!({&initiates: stated.to_string()});
        group["metadata"]["labels"] = json!({&initiates: (!stated).to_string()});
        let _controller = stage.controller(&[]);
        stage.reserving(&group);
        assert_eq!(stage.resources(&stage.south).list().len(), usize::from(stated));
        assert_eq!(
            stage.resource(&stage.north)["metadata"]["annotations"][&initiates],
            stated.to_string()
        );
    }
}

#[test]
fn a_bfia_follower_takes_its_partners_as_reserved() {
    let stage = Stage::new();
    let mut group = with_partner(&stage, "bfia", &stage.south);
    group["metadata"]["annotations"] = json!({key("interconn-bfia-parties"): stage.south});
    let _controller = stage.controller(&[]);
    stage.reserving(&group);
    let south = stage.resource(&stage.south);
    assert!(phase(&south) == "Reserved" && holds(&south, "Reserved"), "{south}");
    assert_eq!(south["metadata"]["labels"][key("interconn-protocol-type")], "bfia");
    assert_eq!(south["metadata"]["annotations"][key("interconn-bfia-parties")], stage.south);
    stage.mark(&stage.north, "Reserved");
    stage.wait_for_end("Reserved");
}

#[test]
fn a_bfia_group_has_no_second_attempt() {
    let stage = Stage::new();
    let mut group = with_partner(&stage, "bfia", &stage.north);
    group["metadata"]["labels"] = json!({key("interconn-protocol-type"): "bfia"});
    let _controller = stage.controller(&[]);
    stage.reserving(&group);
    assert_eq!(phase(&stage.resource(&stage.south)), "Reserving");
    stage.mark(&stage.south, "Failed");
    let group = stage.wait_for_end("Failed");
    assert!(
        condition(&group, "TaskResourcesReserved").unwrap().1.contains("1 of 2 parties failed")
    );
    assert_eq!(phase(&stage.resource(&stage.north)), "Failed");
}

#[test]
fn a_missing_initiator_is_shown_and_the_group_goes_on_once_it_appears() {
    let stage = Stage::new();
    let _controller = stage.controller(&["--mode=gates"]);
    let initiator = format!("{}-late", stage.north);
    let mut group = stage.two_parties();
    group["spec"]["initiator"] = json!(initiator);
    stage.reserving(&group);
    let reason = format!(
        "The initiator's namespace {initiator:?} is not found, so another cluster must decide"
    );
    stage.wait_for_problem("TaskResourcesReserved", &reason);
    stage.add_namespace(&initiator, json!({}));
    stage.wait_for_end("Reserved");
}
