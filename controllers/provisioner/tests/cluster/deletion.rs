//! Which pools go, and which stay.

use serde_json::json;
use slicegate_harness::{Faults, Process, Proxy, eventually};

use crate::support::pools::NODE_POOL;
use crate::support::{Rig, fetch};

const JOBSET_LABEL: &str = "google.com/tpu-provisioner-jobset-name";

#[test]
fn the_end_of_a_jobset_is_noticed_without_a_node_update_or_a_collection() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[("GC_INTERVAL", "1h")]);
    let (mut jobset, deleted) = (rig.jobset("fails"), rig.jobset("deleted"));
    jobset.jobs = 2;
    rig.provision(&deleted);
    rig.provision(&jobset);
    rig.event("NodePoolCreationSucceeded", &jobset.pool(1));
    jobset.pods().delete_all();

    jobset.mark("Failed", "2026-01-01T00:00:00Z");
    let event = rig.event("NodePoolDeletionSucceeded", &jobset.pool(1));
    assert_eq!(event["involvedObject"]["kind"], "Node");
    rig.wait_until_gone(&jobset.pool(0));
    assert!(rig.gke.pool(&deleted.pool(0)).is_some());
    deleted.delete();
    rig.wait_until_gone(&deleted.pool(0));
}

#[test]
fn a_pool_outlasts_the_delay_and_the_least_lifespan_of_its_nodes() {
    let rig = Rig::new();
    let jobset = rig.jobset("waits");
    let provisioner = rig.start(&[("NODEPOOL_DELETION_DELAY", "1h")]);
    let pool = rig.provision(&jobset);
    jobset.complete();
    rig.assert_nothing_is_deleted();
    drop(provisioner);

    let _provisioner = rig.start(&[("NODE_MIN_LIFESPAN", "1h")]);
    rig.event("NodePoolDeletionDelayed", &format!("has completed: node {pool}-"));
    rig.assert_nothing_is_deleted();
}

#[test]
fn a_jobset_applied_again_keeps_its_pool_although_the_watch_says_it_is_gone() {
    let rig = Rig::new();
    let (proxy, jobset) = (Proxy::start(rig.cluster), rig.jobset("twice"));
    let provisioner = rig.start(&[]);
    rig.provision(&jobset);
    drop(provisioner);

    // The watch begins with no JobSet, and stays so. The worker holds the pool meanwhile.
    let worker = jobset.occupy();
    jobset.delete();
    proxy.inject(Faults { watches_paused: true, ..Faults::default() });
    let provisioner = Process::spawn(&mut rig.command_via(&proxy.kubeconfig, &[]));
    provisioner.wait_for_log("although its JobSet is gone");
    jobset.create();
    jobset.pods().delete_now(&worker);
    let before = rig.gke.calls("GET").len();
    eventually("it thinks again of deleting", || rig.gke.calls("GET").len() > before + 1);
    rig.assert_nothing_is_deleted();
}

#[test]
fn any_workload_keeps_a_pool_but_a_daemon_does_not() {
    let rig = Rig::new();
    let (provisioner, jobset) = (rig.start(&[]), rig.jobset("shared"));
    let pool = rig.provision(&jobset);
    let daemon = json!([{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "d", "uid": "1"}]);
    for (name, owners) in [("agent", daemon), ("notebook", json!([]))] {
        rig.cluster.create(&json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"namespace": rig.namespace, "name": name, "ownerReferences": owners},
            "spec": {"nodeName": format!("{pool}-1"), "containers": [{"name": "c", "image": "c"}]},
        }));
    }
    // Neither does terminating free the pool, nor does the node's losing its pool label.
    jobset.pods().delete("notebook");
    let unlabel = json!({"metadata": {"labels": {NODE_POOL: null}}});
    rig.cluster.objects("v1", "Node", "").patch(&format!("{pool}-1"), &unlabel);
    jobset.complete();
    let why = format!("pod {}/notebook is still on it", rig.namespace);
    assert_eq!(rig.event("NodePoolKept", &why)["type"], "Warning");
    rig.assert_nothing_is_deleted();
    assert!(fetch(&provisioner, "metrics", "/metrics").contains("provisioner_overdue_pools 1\n"));

    jobset.pods().delete_now("notebook");
    rig.wait_until_gone(&pool);
}

#[test]
fn neither_a_pod_nor_a_node_can_change_whose_pool_it_is() {
    let rig = Rig::new();
    let mut jobset = rig.jobset("owner").annotated("copy-labels", JOBSET_LABEL);
    jobset.labels = json!({JOBSET_LABEL: "gone"});
    let _provisioner = rig.start(&[]);
    let pool = rig.provision(&jobset);
    rig.event("NodePoolDoubtful", "reserved and not copied");
    assert_eq!(rig.gke.pool(&pool).unwrap()["config"]["labels"][JOBSET_LABEL], "owner");

    let relabel = json!({"metadata": {"labels": {JOBSET_LABEL: "gone"}}});
    rig.cluster.objects("v1", "Node", "").patch(&format!("{pool}-0"), &relabel);
    rig.assert_nothing_is_deleted();
}

#[test]
fn every_empty_pool_of_ours_is_collected_and_no_other() {
    let rig = Rig::new();
    let ended = rig.jobset("ended");
    ended.create();
    ended.complete();
    let labels = |manager: &str, jobset: &str| {
        json!({
            "google.com/nodepool-manager": manager,
            "google.com/tpu-provisioner-jobset-namespace": rig.namespace,
            "google.com/tpu-provisioner-parent-name": "job",
            "google.com/tpu-provisioner-job-key": "key",
            JOBSET_LABEL: jobset,
        })
    };
    for (name, status, labels) in [
        ("empty-broken", "ERROR", labels("slicegate-provisioner", "gone")),
        ("empty-ended", "RUNNING", labels("slicegate-provisioner", "ended")),
        ("empty-running", "RUNNING", labels("slicegate-provisioner", "gone")),
        ("nameless", "ERROR", labels("slicegate-provisioner", "")),
        ("theirs", "ERROR", labels("tpu-provisioner", "gone")),
        ("unmanaged", "ERROR", json!({"provisioner-nodepool-id": "gone"})),
    ] {
        let pool = json!({"name": name, "status": status, "config": {"labels": labels}});
        rig.gke.state().pools.insert(name.into(), pool);
    }
    let _provisioner = rig.start(&[]);
    let event = rig.event("NodePoolDeletionSucceeded", "empty-ended");
    assert_eq!(event["involvedObject"]["kind"], "Namespace");
    rig.event("NodePoolKept", "nameless: its labels no longer name a Job");
    rig.wait_until_gone("empty-broken");
    rig.wait_until_gone("empty-running");
    rig.settle();
    let mut deleted = rig.gke.calls("DELETE");
    deleted.sort();
    assert_eq!(deleted, ["empty-broken", "empty-ended", "empty-running"]);
}

#[test]
fn a_suspended_jobset_keeps_its_pool_until_the_ttl_if_there_is_one() {
    let rig = Rig::new();
    let jobset = rig.jobset("paused");
    let provisioner = rig.start(&[]);
    let pool = rig.provision(&jobset);
    jobset.jobsets().patch("paused", &json!({"spec": {"suspend": true}}));
    jobset.mark("Suspended", "2020-01-01T00:00:00Z");
    rig.assert_nothing_is_deleted();
    drop(provisioner);

    let provisioner = rig.start(&[("SUSPENDED_JOBSET_TTL", "876000h")]);
    rig.assert_nothing_is_deleted();
    drop(provisioner);

    let _provisioner = rig.start(&[("SUSPENDED_JOBSET_TTL", "1h")]);
    rig.wait_until_gone(&pool);
    rig.settle();
    assert_eq!(rig.gke.calls("POST"), [pool]);
}

#[test]
fn a_jobset_applied_again_with_fewer_jobs_loses_the_other_pools() {
    let rig = Rig::new();
    let mut jobset = rig.jobset("shrunk");
    jobset.jobs = 2;
    let provisioner = rig.start(&[]);
    rig.provision(&jobset);
    rig.event("NodePoolCreationSucceeded", &jobset.pool(1));
    drop(provisioner);

    jobset.delete();
    jobset.pods().delete_all();
    jobset.jobs = 1;
    jobset.submit();
    let _provisioner = rig.start(&[]);
    rig.event("NodePoolDeletionStarted", "shrunk-workers-1: its JobSet no longer has that Job");
    rig.settle();
    assert_eq!(rig.gke.calls("DELETE"), [jobset.pool(1)]);
}
