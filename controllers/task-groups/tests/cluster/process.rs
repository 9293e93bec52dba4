//! Start-up, leader election and shutdown.

use serde_json::json;
use slicegate_harness::{Http, Signal};

use crate::support::*;

#[test]
fn of_two_replicas_only_the_leader_acts_and_the_other_takes_over() {
    let stage = Stage::new();
    let flags = [
        "--leader-elect",
        &format!("--leader-elect-resource-namespace={RELEASE}"),
        "--leader-elect-retry-period=100ms",
        LONG_LEASE[0],
        LONG_LEASE[1],
    ];
    let leases = stage.cluster.objects("coordination.k8s.io/v1", "Lease", RELEASE);
    leases.delete_all();
    let leader = stage.controller(&flags);
    leader.0.wait_for_log("watching task groups");
    let standby = stage.controller(&flags);
    standby.0.wait_until("it is ready", || Http::new().probe(&standby.url("probes", "/readyz")));
    assert_eq!(leases.list().iter().map(name).collect::<Vec<_>>(), ["slicegate-task-groups"]);

    stage.reserving(&stage.two_parties());
    let writes = |replica: &Controller| replica.metric("slicegate_task_groups_writes_total");
    assert!(writes(&leader) > 0 && writes(&standby) == 0);

    leader.0.signal(Signal::TERM);
    assert!(leader.0.wait().success());
    stage.mark(&stage.north, "Reserved");
    stage.mark(&stage.south, "Reserved");
    stage.wait_for_end("Reserved");
}

#[test]
fn missing_rights_stop_start_up_and_are_named() {
    let stage = Stage::new();
    let rules =
        json!([{"apiGroups": ["kuscia.secretflow"], "resources": ["*"], "verbs": ["list"]}]);
    let controller = Controller::start(&stage.cluster.kubeconfig_with_rules(&rules), &[]);
    assert_eq!(controller.0.wait().code(), Some(1));
    assert!(
        controller.0.log().contains("error: cannot list pods: pods is forbidden"),
        "{}",
        controller.0.log()
    );
}

#[test]
fn a_missing_crd_stops_start_up_and_is_named() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    proxy.on(&["/taskresources?"], Verdict::NotFound);
    let controller = proxy.controller(&[]);
    assert_eq!(controller.0.wait().code(), Some(1));
    let log = controller.0.log();
    assert!(log.contains("the cluster has no CRD taskresources.kuscia.secretflow"), "{log}");
}

#[test]
fn an_unknown_mode_is_a_usage_error() {
    let controller = Controller::start("/dev/null".as_ref(), &["--mode=gate"]);
    assert_eq!(controller.0.wait().code(), Some(2));
    assert!(controller.0.log().contains("[possible values: kuscia, gates]"));
}
