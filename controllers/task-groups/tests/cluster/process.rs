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

#[test]
fn it_stands_back_while_kuscias_own_controller_holds_its_lease() {
    const KUSCIA: &str = "kuscia-controller-manager";
    let stage = Stage::new();
    let leases = stage.cluster.objects("coordination.k8s.io/v1", "Lease", "kube-system");
    let held = json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"namespace": "kube-system", "name": KUSCIA},
        "spec": {"holderIdentity": "master-0", "leaseDurationSeconds": 7200},
    });
    stage.cluster.create(&held);
    stage.add_pods(pod);
    stage.cluster.create(&stage.two_parties());
    let controller = stage.controller(&[]);
    let stands_back = || controller.metric("slicegate_task_groups_standing_back") == 1;
    let writes = || controller.metric("slicegate_task_groups_writes_total");
    let line = controller.0.wait_for_log("standing back: Kuscia's own group controller is running");
    assert!(line.contains("set taskGroups.enabled=false"), "{line}");
    assert!(stands_back() && writes() == 0);

    // Kuscia has died, and its Lease runs out.
    leases.patch(KUSCIA, &json!({"spec": {"leaseDurationSeconds": 1}}));
    stage.wait_for_phase("Reserving");
    assert!(!stands_back());

    stage.cluster.apply(&held);
    controller.0.wait_until("it stands back again", stands_back);
    let before = writes();
    stage.mark(&stage.north, "Reserved");
    stage.mark(&stage.south, "Reserved");
    assert_eq!(stage.groups().get("g").unwrap()["status"]["phase"], "Reserving");
    assert_eq!(writes(), before);
    leases.delete(KUSCIA);
    stage.wait_for_end("Reserved");
}

#[test]
fn a_role_that_cannot_read_kuscias_lease_works_and_is_warned() {
    let stage = Stage::new();
    let groups = ["kuscia.secretflow", ""];
    let rules = json!([{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]);
    let controller = Controller::start(&stage.cluster.kubeconfig_with_rules(&rules), &[]);
    controller
        .0
        .wait_for_log("let this account get the Lease kube-system/kuscia-controller-manager");
    stage.reserving(&stage.two_parties());
}
