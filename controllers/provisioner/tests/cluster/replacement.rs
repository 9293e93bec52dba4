//! A pending pod whose pool exists already.

use serde_json::json;
use slicegate_harness::eventually;

use crate::support::Rig;
use crate::support::workload::TOPOLOGY;

#[test]
fn changed_labels_and_label_settings_replace_nothing() {
    let rig = Rig::new();
    let attempt = "jobset.sigs.k8s.io/restart-attempt";
    let mut jobset = rig.jobset("again").annotated("copy-labels", attempt);
    jobset.labels = json!({attempt: "0", "team": "a"});
    let provisioner = rig.start(&[]);
    let pool = rig.provision(&jobset);
    assert_eq!(rig.gke.pool(&pool).unwrap()["config"]["labels"][attempt], "0");
    drop(provisioner);

    jobset.labels[attempt] = "1".into();
    jobset.pend(0);
    let _provisioner = rig.start(&[("GCP_POD_TO_NODE_LABELS", "team")]);
    rig.assert_nothing_is_deleted();
}

#[test]
fn forcing_on_demand_replaces_a_spot_pool_only_once_it_is_idle() {
    let rig = Rig::new();
    let jobset = rig.jobset("spot").selecting("cloud.google.com/gke-spot", "true");
    let provisioner = rig.start(&[]);
    let pool = rig.provision(&jobset);
    let worker = jobset.occupy();
    drop(provisioner);

    // As after the policy's forceOnDemand.
    rig.jobset("spot").pend(0);
    let _provisioner = rig.start(&[("GCP_FORCE_ON_DEMAND", "true")]);
    let why = format!("spot, but the Job needs on demand: pod {}/{worker} is still", rig.namespace);
    rig.event("NodePoolKept", &why);
    rig.assert_nothing_is_deleted();
    jobset.pods().delete_now(&worker);
    eventually("it is made again", || rig.gke.replies("POST", 200) == 2);
    assert!(rig.gke.pool(&pool).unwrap()["config"]["spot"].is_null());
}

#[test]
fn pools_that_the_first_release_made_stay_ours_and_look_right() {
    let rig = Rig::new();
    let reserved = [("reservation-name", "r"), ("reservation-blocks", "b")];
    let taint = json!({"key": "cloud.google.com/gke-spot", "value": "true", "effect": 1});
    let jobsets = [
        (rig.jobset("blocks").on_gke(&reserved), json!({"reservationAffinity": {"values": ["r"]}})),
        (rig.jobset("policy").on_gke(&[("placement-policy-name", "mine")]), json!({})),
        (
            rig.jobset("spot").on_gke(&[("gke-spot", "true")]),
            json!({"spot": true, "taints": [taint]}),
        ),
    ];
    for (jobset, config) in &jobsets {
        let mut pool = json!({
            "name": jobset.pool(0),
            "status": "RUNNING",
            "management": {"autoRepair": true},
            "placementPolicy": {"type": 1, "tpuTopology": "2x4"},
            "config": config,
        });
        pool["config"]["machineType"] = "ct6e-standard-4t".into();
        pool["config"]["labels"] = json!({
            "google.com/nodepool-manager": "slicegate-provisioner",
            "google.com/tpu-provisioner-jobset-namespace": rig.namespace,
            "google.com/tpu-provisioner-jobset-name": jobset.name,
            "google.com/tpu-provisioner-parent-name": jobset.job_name(0),
            "google.com/tpu-provisioner-job-key": jobset.key(0),
            "job-key": jobset.key(0),
        });
        rig.gke.state().pools.insert(jobset.pool(0), pool);
        // Its Job is restarting.
        jobset.submit();
    }
    let provisioner = rig.start(&[]);
    rig.assert_nothing_is_deleted();
    assert!(!provisioner.log().contains("NodePool"), "{}", provisioner.log());
    for (jobset, _) in &jobsets {
        jobset.complete();
        rig.wait_until_gone(&jobset.pool(0));
    }
}

#[test]
fn a_new_topology_or_network_gets_a_new_pool() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    let jobset = rig.jobset("resized");
    let pool = rig.provision(&jobset);
    let has = |pointer: &str| rig.gke.pool(&pool).and_then(|pool| pool.pointer(pointer).cloned());

    let jobset = jobset.selecting(TOPOLOGY, "4x4");
    jobset.pend(0);
    rig.event("NodePoolDeletionStarted", "its topology is 2x4, but the Job needs 4x4");
    eventually("it has four nodes", || has("/initialNodeCount") == Some(json!(4)));

    jobset.annotated("additional-node-networks", "vpc:subnet").pend(0);
    rig.event("NodePoolDeletionStarted", "but the Job needs [vpc:subnet]");
    eventually("it has the network", || has("/networkConfig/additionalNodeNetworkConfigs/0"));
}

#[test]
fn a_stockout_is_reported_and_the_pool_is_replaced() {
    let rig = Rig::new();
    rig.gke.state().failures.push_back("GCE_STOCKOUT: no capacity");
    let _provisioner = rig.start(&[]);
    let pool = rig.provision(&rig.jobset("scarce"));
    for reason in ["NodePoolCreationFailed", "NodePoolUnhealthy"] {
        assert_eq!(rig.event(reason, "GCE_STOCKOUT: no capacity")["type"], "Warning");
    }
    assert_eq!((rig.gke.calls("POST").len(), rig.gke.calls("DELETE")), (2, vec![pool.clone()]));
    assert_eq!(rig.events("NodePoolCreationSucceeded", &pool).len(), 1);
}

#[test]
fn a_failed_pool_is_not_replaced_before_the_backoff() {
    let rig = Rig::new();
    rig.gke.state().failures.push_back("GCE_QUOTA_EXCEEDED");
    let _provisioner = rig.start(&[("BACKOFF_BASE_DELAY", "1h"), ("BACKOFF_MAX_DELAY", "1h")]);
    rig.jobset("patient").submit();
    rig.event("NodePoolCreationFailed", "GCE_QUOTA_EXCEEDED");
    rig.assert_nothing_is_deleted();
}

#[test]
fn a_pool_that_is_stopping_is_made_again_only_when_it_has_gone() {
    let rig = Rig::new();
    let jobset = rig.jobset("back");
    let provisioner = rig.start(&[]);
    let pool = rig.provision(&jobset);
    rig.gke.state().stalled = true;
    jobset.delete();
    rig.event("NodePoolDeletionStarted", &pool);
    drop(provisioner);

    jobset.submit();
    let _provisioner = rig.start(&[]);
    rig.settle();
    assert_eq!((rig.gke.calls("POST").len(), rig.gke.calls("DELETE").len()), (1, 1));
    rig.gke.state().stalled = false;
    rig.event("NodePoolDeletionSucceeded", &pool);
    eventually("it is made again", || rig.gke.replies("POST", 200) == 2);
}
