//! From Reserving to the end, with the test in the place of Kuscia's scheduler.

use serde_json::{Value, json};
use slicegate_harness::eventually;

use crate::support::*;

const RESERVED: &str = "TaskResourcesReserved";

fn stamps_once_all_have_one(stage: &Stage) -> Vec<String> {
    eventually("every pod is stamped", || {
        stage.pods().iter().map(|pod| stamp(pod).map(str::to_owned)).collect::<Option<Vec<_>>>()
    })
}

fn assert_resources_ended(stage: &Stage, wanted: &str) {
    for resource in [stage.resource(&stage.north), stage.resource(&stage.south)] {
        assert_eq!(phase(&resource), wanted);
        assert!(holds(&resource, wanted) && is_complete(&resource), "{resource}");
    }
}

fn with(mut group: Value, field: &str, value: i64) -> Value {
    group["spec"][field] = json!(value);
    group
}

#[test]
fn the_group_is_reserved_once_both_parties_are() {
    let stage = Stage::new();
    let controller = stage.controller(&[]);
    stage.reserving(&stage.two_parties());
    stage.mark(&stage.north, "Reserved");
    stage.let_controller_catch_up();
    assert_eq!(phase(&stage.group()), "Reserving");

    stage.mark(&stage.south, "Reserved");
    let group = stage.wait_for_end("Reserved");
    assert!(holds(&group, RESERVED) && holds(&group, "TaskResourcesScheduled"), "{group}");
    assert_resources_ended(&stage, "Schedulable");
    assert_eq!(
        controller.metric(r#"slicegate_task_groups_transitions_total{phase="Reserved"}"#),
        1
    );
}

#[test]
fn a_failed_party_fails_the_attempt_and_the_retry_starts_clean() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    stage.reserving(&with(stage.two_parties(), "retryIntervalSeconds", 3600));
    let first_stamps = stamps_once_all_have_one(&stage);
    let mut namesake = pod("default", "of-an-earlier-g");
    namesake["metadata"]["labels"] = json!({key("task-resource-group-uid"): "earlier"});
    namesake["metadata"]["annotations"] = json!({key("task-resource-group"): "g"});
    let namesake = stage.cluster.create(&namesake);

    stage.mark(&stage.north, "Reserved");
    stage.mark(&stage.south, "Failed");
    let group = stage.wait_for_phase("ReserveFailed");
    let reason = format!("minReservedMembers is 2, but 1 of 2 parties failed: {}", stage.south);
    assert_eq!(condition(&group, RESERVED), Some(("False", reason.as_str())));
    assert_resources_ended(&stage, "Failed");

    stage.groups().patch("g", &json!({"spec": {"retryIntervalSeconds": 1}}));
    assert_eq!(stage.wait_for_phase("Reserving")["status"]["retryCount"], 1);
    let north = stage.resource(&stage.north);
    for resource in [&north, &stage.resource(&stage.south)] {
        assert_eq!(phase(resource), "Reserving");
        assert!(
            holds(resource, "Reserving") && !holds(resource, "Failed") && !is_complete(resource)
        );
    }
    let kuscias = "Last reserved resources and need retry since partners doesn't reserve resources";
    assert_eq!(condition(&north, "Reserved"), Some(("False", kuscias)));
    assert!(stamps_once_all_have_one(&stage).iter().all(|stamp| *stamp > first_stamps[0]));
    assert_eq!(stage.cluster.pods("default").get(name(&namesake)), Some(namesake));

    stage.mark(&stage.north, "Reserved");
    stage.mark(&stage.south, "Reserved");
    stage.wait_for_end("Reserved");
}

#[test]
fn an_unset_retry_interval_is_thirty_seconds() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    // The long interval holds the group in ReserveFailed until the test has set its clock.
    stage.reserving(&with(stage.two_parties(), "retryIntervalSeconds", 3600));
    stage.mark(&stage.south, "Failed");
    stage.wait_for_phase("ReserveFailed");
    let failed_at = seconds_ago(28);
    stage.groups().patch_status("g", &json!({"lastTransitionTime": failed_at}));
    stage.groups().patch("g", &json!({"spec": {"retryIntervalSeconds": null}}));
    let retried_at = time(&stage.wait_for_phase("Reserving")["status"]["lastTransitionTime"]);
    assert!(retried_at.duration_since(time(&failed_at)).as_secs() >= 30);
}

#[test]
fn pods_are_stamped_once_in_an_attempt_even_across_a_restart() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    let controller = proxy.controller(&[]);
    let group = stage.reserving(&stage.two_parties());
    let mut unlisted = pod(&stage.south, "unlisted");
    unlisted["metadata"]["labels"] =
        json!({key("task-resource-group-uid"): group["metadata"]["uid"]});
    stage.cluster.create(&unlisted);
    let stamps = stamps_once_all_have_one(&stage);
    assert_eq!(stamps, [group["status"]["lastTransitionTime"].as_str().unwrap(); 4]);
    stage.let_controller_catch_up();
    let writes = proxy.writes();

    stage.mark(&stage.north, "Reserved");
    stage.let_controller_catch_up();
    drop(controller);
    let _controller = proxy.controller(&[]);
    stage.let_controller_catch_up();
    assert_eq!(proxy.writes(), writes);
}

#[test]
fn with_a_partial_quorum_a_failed_party_stays_failed_and_a_slow_one_may_start() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    let east = stage.cluster.namespace("east");
    stage.cluster.create(&pod(&east, "e0"));
    let mut group = with(stage.two_parties(), "minReservedMembers", 1);
    group["spec"]["parties"].as_array_mut().unwrap().push(party(&east, &["e0"]));
    stage.reserving(&group);
    stage.mark(&stage.south, "Failed");
    stage.mark(&stage.north, "Reserved");
    stage.wait_for_end("Reserved");
    let resources = [&stage.north, &stage.south, &east].map(|domain| stage.resource(domain));
    assert_eq!(resources.each_ref().map(phase), ["Schedulable", "Failed", "Schedulable"]);
    assert!(resources.iter().all(is_complete));
}

#[test]
fn a_quorum_that_is_out_of_reach_fails_the_group() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    stage.reserving(&stage.two_parties());
    stage.resources(&stage.south).delete_all();
    let reason =
        format!("minReservedMembers is 2, but no TaskResource is left for {}", stage.south);
    assert_eq!(
        condition(&stage.wait_for_end("Failed"), RESERVED),
        Some(("False", reason.as_str()))
    );
    assert_eq!(phase(&stage.resource(&stage.north)), "Failed");

    stage.groups().delete("g");
    stage.cluster.create(&stage.two_parties());
    stage.wait_for_phase("Reserving");
    stage.groups().patch("g", &json!({"spec": {"minReservedMembers": 3}}));
    let reason = "minReservedMembers is 3, but the number of parties is 2";
    assert_eq!(condition(&stage.wait_for_end("Failed"), RESERVED), Some(("False", reason)));
}

#[test]
fn a_waiting_group_expires_and_says_what_it_waited_for() {
    for waiting_in in ["Creating", "Reserving", "ReserveFailed"] {
        let stage = Stage::new();
        let _controller = stage.controller(&[]);
        let (north, south) = (&stage.north, &stage.south);
        let cause = if waiting_in == "Creating" {
            stage.cluster.create(&stage.two_parties());
            stage.cluster.create(&pod(north, "n0"));
            stage.cluster.create(&pod(south, "s0"));
            let cause = format!("Failed to create task resource, pod {south}/s1 not found");
            stage.wait_for_problem("TaskResourcesCreated", &cause);
            cause
        } else {
            stage.reserving(&with(stage.two_parties(), "retryIntervalSeconds", i64::MAX));
            stage.mark(north, "Reserved");
            if waiting_in == "Reserving" {
                format!("Waiting for {south}")
            } else {
                stage.mark(south, "Failed");
                format!("minReservedMembers is 2, but 1 of 2 parties failed: {south}")
            }
        };
        stage.wait_for_phase(waiting_in);
        stage.groups().patch("g", &json!({"spec": {"lifecycleSeconds": 2}}));

        let group = stage.wait_for_end("Failed");
        let reason = format!("Not reserved within lifecycleSeconds (2). {cause}");
        assert_eq!(condition(&group, "TaskResourceGroupExpired"), Some(("True", reason.as_str())));
        assert!(holds(&group, "TaskResourceGroupFailed"));
        let created = time(&group["metadata"]["creationTimestamp"]);
        assert!(time(&group["status"]["completionTime"]).duration_since(created).as_secs() >= 2);
        assert_eq!(phase(&stage.resource(north)), "Failed");
    }
}

#[test]
fn a_group_that_is_being_deleted_is_left_alone() {
    let stage = Stage::new();
    let mut group = stage.two_parties();
    group["metadata"]["finalizers"] = json!(["example.com/hold"]);
    stage.cluster.create(&group);
    stage.groups().delete("g");
    let _controller = stage.controller(&[]);
    stage.let_controller_catch_up();
    let group = stage.group();
    stage.groups().patch("g", &json!({"metadata": {"finalizers": null}}));
    assert_eq!(group["status"], Value::Null);
}
