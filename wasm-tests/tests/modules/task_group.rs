//! The built `task-group` module. Its crate tests each check.

use serde_json::{Value, json};
use wasm_tests::Subject;

fn in_mode(mode: &str) -> Subject {
    Subject::new("task-group").settings(json!({"mode": mode}))
}

fn group(quorum: i64) -> Value {
    let party = |domain| json!({"domainID": domain, "pods": [{"name": "p"}], "future": true});
    json!({
        "apiVersion": "kuscia.secretflow/v1alpha1", "kind": "TaskResourceGroup",
        "metadata": {"name": "g"},
        "spec": {"initiator": "north", "minReservedMembers": quorum, "parties": [party("north"), party("south")]},
    })
}

#[test]
fn an_impossible_group_is_refused() {
    let answer = Subject::new("task-group").create(&group(3));
    answer.assert_denied("spec.minReservedMembers is 3, but the group has only 2 parties.");
}

#[test]
fn defaults_are_filled_in_once_and_survive_another_apply() {
    let policy = in_mode("kuscia");
    let stored = policy.create(&group(2)).admitted().clone();
    let north = &stored["spec"]["parties"][0];
    assert!(
        north["taskResourceName"].as_str().unwrap().starts_with("g-") && north["future"] == true
    );
    assert_eq!(stored["spec"]["lifecycleSeconds"], 300);
    assert!(!policy.create(&stored).changed);

    let mut again = group(2);
    again["metadata"]["uid"] = json!("assigned-since");
    assert_eq!(policy.update(&stored, &again).admitted()["spec"], stored["spec"]);
}

#[test]
fn a_pod_of_a_group_is_gated_in_gates_mode_only() {
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "p", "annotations": {"kuscia.secretflow/task-resource-group": "g"}},
        "spec": {"containers": [{"name": "main", "image": "task"}]},
    });
    let gates = json!([{"name": "slicegate.io/task-group"}]);
    assert_eq!(in_mode("gates").create(&pod).admitted()["spec"]["schedulingGates"], gates);
    in_mode("kuscia").create(&pod).assert_skipped("The mode is kuscia");
}

#[test]
fn an_unknown_mode_is_refused() {
    let error = in_mode("gate").settings_error();
    assert!(error.contains("`gate`, expected `kuscia` or `gates`"), "{error}");
}
