//! `--mode=gates`.

use serde_json::{Value, json};
use slicegate_harness::eventually;

use crate::support::*;

const GATES: &[&str] = &["--mode=gates"];

#[test]
fn the_real_scheduler_binds_no_pod_until_both_parties_are_complete() {
    let stage = Stage::new();
    let _controller = stage.controller(GATES);
    // No other test's pod may be bound, or it could not be deleted.
    stage.cluster.add_node("node", &json!({}), &json!({}));
    let taints = json!({"spec": {"taints": [{"key": "kept", "effect": "NoSchedule"}]}});
    stage.cluster.objects("v1", "Node", "").patch("node", &taints);
    let _scheduler = stage.cluster.start_scheduler();
    let create = |mut pod: Value| {
        pod["spec"]["tolerations"] = json!([{"key": "kept", "operator": "Exists"}]);
        stage.cluster.create(&pod)
    };
    let is_bound = |pod: &Value| pod["spec"]["nodeName"] == "node";

    stage.cluster.create(&stage.two_parties());
    create(gated_pod(&stage.north, "n0"));
    create(gated_pod(&stage.south, "s0"));
    eventually("north is reserved", || phase(&stage.resource(&stage.north)) == "Reserved");
    stage.let_controller_catch_up();
    create(pod("default", "later"));
    eventually("a later pod is bound", || {
        stage.cluster.pods("default").get("later").filter(is_bound)
    });
    assert!(stage.pods().iter().all(|pod| is_gated(pod) && !is_bound(pod)));

    create(gated_pod(&stage.south, "s1"));
    stage.wait_for_end("Reserved");
    eventually("all three are bound", || {
        stage.pods().iter().filter(|pod| is_bound(pod)).count() == 3
    });
}

#[test]
fn the_minimum_starts_the_group_and_later_pods_are_linked_and_let_go() {
    let stage = Stage::new();
    let _controller = stage.controller(GATES);
    let mut group = stage.two_parties();
    group["spec"]["parties"][1]["minReservedPods"] = json!(1);
    stage.cluster.create(&gated_pod(&stage.north, "n0"));
    stage.cluster.create(&gated_pod(&stage.south, "s0"));
    stage.cluster.create(&group);
    let group = stage.wait_for_end("Reserved");
    assert!(!stage.pods().iter().any(is_gated));

    let others = json!({"name": "example.com/quota"});
    let mut late = pod(&stage.south, "s1");
    late["spec"]["schedulingGates"] = json!([{"name": GATE}, others]);
    stage.cluster.create(&late);
    let late = eventually("the gate is lifted", || {
        Some(stage.pods().remove(2)).filter(|pod| !is_gated(pod))
    });
    assert_eq!(late["spec"]["schedulingGates"], json!([others]));
    assert_linked(&late, &stage.resource(&stage.south), &group);
    assert_eq!(stage.group(), group);
}

#[test]
fn a_party_that_failed_keeps_its_gates_when_the_rest_start() {
    let stage = Stage::new();
    let _controller = stage.controller(GATES);
    let mut group = stage.two_parties();
    group["spec"]["minReservedMembers"] = json!(1);
    stage.cluster.create(&group);
    for name in ["s0", "s1"] {
        stage.cluster.create(&gated_pod(&stage.south, name));
    }
    stage.mark(&stage.south, "Failed");
    stage.cluster.create(&gated_pod(&stage.north, "n0"));
    stage.wait_for_end("Reserved");
    stage.let_controller_catch_up();
    assert_eq!(stage.pods().iter().map(is_gated).collect::<Vec<_>>(), [false, true, true]);
    assert_eq!(phase(&stage.resource(&stage.south)), "Failed");
}

#[test]
fn a_party_that_loses_a_pod_is_no_longer_reserved() {
    let stage = Stage::new();
    let _controller = stage.controller(GATES);
    let north_is = |wanted| {
        eventually(wanted, || {
            Some(stage.resource(&stage.north)).filter(|found| phase(found) == wanted)
        })
    };
    stage.cluster.create(&stage.two_parties());
    stage.cluster.create(&pod(&stage.north, "n0"));
    let reason = "Pods: 1 present, 1 needed. Not held by the gate slicegate.io/task-group: n0";
    assert_eq!(condition(&north_is("Reserved"), "Reserved"), Some(("True", reason)));

    stage.cluster.pods(&stage.north).delete_now("n0");
    assert_eq!(
        condition(&north_is("Reserving"), "Reserved"),
        Some(("False", "Pods: 0 present, 1 needed"))
    );
    for name in ["s0", "s1"] {
        stage.cluster.create(&gated_pod(&stage.south, name));
    }
    let reason = format!("Failed to create task resource, pod {}/n0 not found", stage.north);
    stage.wait_for_problem("TaskResourcesCreated", &reason);
    assert!(stage.pods().iter().all(is_gated));

    stage.cluster.create(&gated_pod(&stage.north, "n0"));
    stage.wait_for_end("Reserved");
    assert!(!stage.pods().iter().any(is_gated));
}

#[test]
fn a_finished_group_does_not_let_go_the_pods_of_the_next_run() {
    let stage = Stage::new();
    let _controller = stage.controller(GATES);
    stage.cluster.create(&gated_pod(&stage.north, "n0"));
    stage.cluster.create(&group("last-run", &[party(&stage.north, &["n0"])]));
    eventually("the last run is over", || stage.groups().get("last-run").filter(is_complete));
    stage.cluster.pods(&stage.north).delete_now("n0");

    stage.cluster.create(&stage.two_parties());
    stage.let_controller_catch_up();
    stage.cluster.create(&gated_pod(&stage.north, "n0"));
    eventually("north is reserved", || {
        stage.resources(&stage.north).list().iter().any(|resource| phase(resource) == "Reserved")
    });
    stage.groups().patch("g", &json!({"spec": {"lifecycleSeconds": 1}}));
    stage.wait_for_end("Failed");
    stage.groups().patch("last-run", &json!({"metadata": {"labels": {"woken": "yes"}}}));
    stage.let_controller_catch_up();
    assert!(is_gated(&stage.pods()[0]));
}
