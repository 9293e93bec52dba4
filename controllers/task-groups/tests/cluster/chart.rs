//! The chart's values. Every cluster test runs with its role.

use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::{Http, render_chart, repository, tool};

use crate::alerts;
use crate::support::*;

fn kinds(values: Value) -> Vec<String> {
    let chart = render_chart(RELEASE, &values);
    let ours = chart.iter().filter(|object| name(object).contains("task"));
    ours.map(|object| object["kind"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_controller_and_the_crds_are_off_by_default() {
    assert!(kinds(json!({})).is_empty());
    assert_eq!(
        kinds(json!({"taskGroups": {"installCRDs": true}})),
        ["CustomResourceDefinition"; 2]
    );
}

#[test]
fn the_controller_runs_with_the_deployments_arguments() {
    let stage = Stage::new();
    let chart = render_chart(RELEASE, &json!({"taskGroups": {"enabled": true, "mode": "gates"}}));
    let is_ours =
        |object: &&Value| object["kind"] == "Deployment" && name(object).ends_with("task-groups");
    let container =
        &chart.iter().find(is_ours).unwrap()["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["command"], json!(["slicegate-task-groups"]));
    let arguments: Vec<&str> =
        container["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
    let leases = stage.cluster.objects("coordination.k8s.io/v1", "Lease", RELEASE);
    leases.delete_all();
    let _controller = stage.controller(&[&arguments[..], &LONG_LEASE].concat());
    stage.add_pods(gated_pod);
    stage.cluster.create(&stage.two_parties());
    stage.wait_for_end("Reserved");
    assert!(leases.get("slicegate-task-groups").is_some());
}

#[test]
fn a_mode_that_is_unknown_or_not_the_policys_is_refused() {
    for (values, message) in [
        ("taskGroups.mode=gate", r#"taskGroups.mode is "gate"; use kuscia or gates"#),
        (
            "taskGroups.mode=gates,policies.task-group.enabled=true",
            "taskGroups.mode is gates, but policies.task-group.settings.mode is kuscia",
        ),
    ] {
        let mut helm = Command::new(tool("helm"));
        helm.arg("template").arg(repository().join("deploy/helm/slicegate"));
        let output =
            helm.args(["--set=taskGroups.enabled=true", "--set", values]).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && errors.contains(message), "{errors}");
    }
}

#[test]
fn the_alerts_come_with_the_controller_and_select_series_that_it_serves_from_the_start() {
    let stage = Stage::new();
    let controller = stage.controller(&[]);
    let url = controller.url("metrics", "/metrics");
    controller.0.wait_until("metrics are served", || Http::new().probe(&url));
    alerts::check("task-groups", "taskGroups", "task-groups", &Http::new().get(&url).unwrap().body);
}
