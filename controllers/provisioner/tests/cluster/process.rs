//! Start-up, leader election, probes and the chart.

use serde_json::json;
use slicegate_harness::{Process, Signal, eventually, render_chart};

use crate::alerts;
use crate::support::gke::{FakeGke, error};
use crate::support::{Rig, command, fetch};

const LEASES: (&str, &str) = ("coordination.k8s.io/v1", "Lease");
/// No stall of the machine outlasts it.
const LONG_LEASE: &[&str] =
    &["--leader-elect-lease-duration=2h", "--leader-elect-renew-deadline=1h"];

#[track_caller]
fn assert_fails(process: &Process, texts: &[&str]) {
    assert_eq!(process.wait().code(), Some(1));
    let log = process.log();
    assert!(texts.iter().all(|text| log.contains(text)), "{log}");
}

fn is_leader(replica: &Process) -> bool {
    fetch(replica, "metrics", "/metrics").contains("slicegate_controller_leader 1\n")
}

#[test]
fn bad_settings_stop_start_up_and_are_named() {
    let gke = FakeGke::start(None);
    let mut command = command(&gke);
    command.arg("--kubeconfig=no-such-file");
    assert_fails(&Process::spawn(&mut command), &["cannot use --kubeconfig no-such-file"]);
    command.envs([("NODE_MIN_LIFESPAN", "0"), ("CONCURRENCY", "many")]);
    let named =
        ["NODE_MIN_LIFESPAN is \"0\": expected a duration above", "CONCURRENCY is \"many\""];
    assert_fails(&Process::spawn(&mut command), &named);
    assert_eq!(gke.state().lists, 0);
}

#[test]
fn a_wrong_cluster_or_role_stops_start_up_but_an_outage_does_not() {
    let rig = Rig::new();
    let wrong = "GKE has no cluster projects/project/locations/us-east5/clusters/typo";
    assert_fails(&rig.start(&[("GCP_CLUSTER", "typo")]), &[wrong, "GCP_CLUSTER"]);
    rig.gke.state().refusals.insert("LIST", error(403, "PERMISSION_DENIED", "No role."));
    assert_fails(&rig.start(&[]), &["roles/container.clusterAdmin", "No role."]);

    rig.gke.state().refusals.insert("LIST", error(503, "UNAVAILABLE", "Down."));
    let provisioner = rig.start(&[]);
    provisioner.wait_for_log("cannot list the node pools");
    rig.gke.state().refusals.clear();
    rig.provision(&rig.jobset("patient"));
}

#[test]
fn only_the_leader_acts_and_its_death_neither_loses_nor_doubles_a_pool() {
    let rig = Rig::new();
    let leader = rig.start_replica(LONG_LEASE);
    leader.wait_for_log("became the leader");
    let standby = rig.start_replica(LONG_LEASE);
    standby.wait_for_log("waiting for the Lease");
    assert_eq!(fetch(&standby, "probes", "/readyz"), "ok\n");
    assert!(is_leader(&leader) && !is_leader(&standby));

    let (ending, starting) = (rig.jobset("ending"), rig.jobset("starting"));
    rig.provision(&ending);
    rig.gke.state().stalled = true;
    ending.complete();
    starting.submit();
    rig.event("NodePoolDeletionStarted", &ending.pool(0));
    rig.event("NodePoolCreationStarted", &starting.pool(0));
    assert!(!standby.log().contains("watching for Jobs"), "{}", standby.log());

    leader.kill();
    // The Lease still names the dead leader. Only now may it run out.
    let leases = rig.cluster.objects(LEASES.0, LEASES.1, &rig.namespace);
    leases.patch("slicegate-provisioner", &json!({"spec": {"leaseDurationSeconds": 1}}));
    standby.wait_for_log("became the leader");
    rig.settle();
    rig.gke.state().stalled = false;
    standby.wait_for_log(&format!("Created node pool {}", starting.pool(0)));
    standby.wait_for_log(&format!("Deleted node pool {}", ending.pool(0)));
    assert_eq!(rig.gke.calls("POST"), [ending.pool(0), starting.pool(0)]);
    assert_eq!(rig.gke.calls("DELETE"), [ending.pool(0)]);
    // Metrics follow the log, at the end of the pass.
    eventually("the creation is counted", || {
        fetch(&standby, "metrics", "/metrics").contains("NodePoolCreationSucceeded\"} 1\n")
    });
}

#[test]
fn a_stopped_leader_hands_over_and_a_deposed_one_exits() {
    let rig = Rig::new();
    let first = rig.start_replica(LONG_LEASE);
    first.wait_for_log("became the leader");
    let second = rig.start_replica(LONG_LEASE);
    second.wait_for_log("waiting for the Lease");
    first.signal(Signal::TERM);
    assert!(first.wait().success());
    second.wait_for_log("became the leader");

    let leases = rig.cluster.objects(LEASES.0, LEASES.1, &rig.namespace);
    leases.patch("slicegate-provisioner", &json!({"spec": {"holderIdentity": "another"}}));
    assert_fails(&second, &["lost leadership", "now held by \"another\""]);
    assert_eq!(leases.get("slicegate-provisioner").unwrap()["spec"]["holderIdentity"], "another");
}

#[test]
fn a_leader_that_cannot_renew_gives_up() {
    let rig = Rig::new();
    let leader = rig.start_replica(&["--leader-elect-renew-deadline=3s"]);
    leader.wait_for_log("became the leader");
    let bindings =
        rig.cluster.objects("rbac.authorization.k8s.io/v1", "RoleBinding", &rig.namespace);
    bindings.delete(&rig.account());
    assert_fails(&leader, &["could not renew Lease slicegate-provisioner within 3s"]);
}

#[test]
fn the_role_can_change_no_workload_and_no_node() {
    let rig = Rig::new();
    for (group, resource) in [("", "pods"), ("", "nodes"), ("jobset.x-k8s.io", "jobsets")] {
        for verb in ["create", "update", "patch", "delete"] {
            assert!(!rig.may(verb, group, resource), "{verb} {resource}");
        }
    }
    // Not even the Lease of another controller.
    assert!(!rig.may("update", "coordination.k8s.io", "leases"));
    assert!(!rig.may("get", "", "secrets"));
    eventually("it may read pods", || rig.may("watch", "", "pods"));
}

#[test]
fn the_chart_leaves_it_out_by_default_and_passes_settings_as_text() {
    let deployment = |values| {
        let mut objects = render_chart("system", &values).into_iter();
        objects.find(|it| {
            it["kind"] == "Deployment" && it["metadata"]["name"] == "slicegate-provisioner"
        })
    };
    assert_eq!(deployment(json!({})), None);
    let env = json!({"DRY_RUN": false, "GCP_NODE_TAGS": ["a", "b"], "MAX_NODE_POOLS": 100_000});
    let found = deployment(json!({"provisioner": {"enabled": true, "env": env}})).unwrap();
    let expected = json!([
        {"name": "DRY_RUN", "value": "false"},
        {"name": "GCP_NODE_TAGS", "value": "a,b"},
        {"name": "MAX_NODE_POOLS", "value": "100000"},
    ]);
    assert_eq!(found["spec"]["template"]["spec"]["containers"][0]["env"], expected);
}

#[test]
fn the_alerts_come_with_the_provisioner_and_select_series_that_it_serves_from_the_start() {
    let rig = Rig::new();
    alerts::check(
        "provisioner",
        "provisioner",
        "provisioner-events",
        &fetch(&rig.start(&[]), "metrics", "/metrics"),
    );
}
