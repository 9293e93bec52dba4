//! Static pools and Slices, with no other controller. They share a cluster that has no
//! LeaderWorkerSet, and take turns.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use slicegate_harness::{Cluster, eventually, render_chart, repository, run};

use crate::support::slices::{CONFIG_MAP, MODE, SELECTION, SLICE_API, selection};
use crate::support::workload::API_VERSION;
use crate::support::{Rig, fetch, gke, install_jobset_crd};

fn rig(env: Value) -> (Rig, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
        let cluster = Cluster::start();
        install_jobset_crd(&cluster);
        cluster
    });
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    CLUSTER.objects("v1", "Node", "").delete_all();
    (Rig::with_slices(&CLUSTER, env), turn)
}

#[test]
fn a_jobset_goes_through_a_failed_slice_a_new_selection_and_a_scale_down_and_leaves_nothing() {
    let (rig, _turn) = rig(
        json!({"SLICE_RECREATE_CONDITIONS": "FAILED", "SLICE_CONDITIONAL_RECREATE_WAIT": "0s"}),
    );
    let provisioner = rig.start(&[]);
    let jobsets = rig.cluster.objects(API_VERSION, "JobSet", &rig.namespace);
    let wait_until_suspended = |is: bool| {
        eventually("suspend is set", || jobsets.get("train").unwrap()["spec"]["suspend"] == is)
    };
    let uid =
        rig.cluster.create(&rig.slice_jobset("train", "sync", &["a", "b"]))["metadata"]["uid"]
            .clone();

    let slices = rig.wait_for_slices(&["a", "b"]);
    assert_eq!(
        slices[1]["metadata"]["name"],
        format!("js-train-{}-workers-1", &uid.as_str().unwrap()[..8])
    );
    assert_eq!(
        slices[1]["spec"],
        json!({"type": "tpu7x", "topology": "2x2x2", "partitionIds": ["b"]})
    );
    assert_eq!(rig.event("JobSetSuspended", "")["involvedObject"]["apiVersion"], API_VERSION);
    slices.iter().for_each(|slice| rig.set_slice_state(slice, "ACTIVE"));
    wait_until_suspended(false);

    rig.set_slice_state(&slices[0], "FAILED");
    rig.event("SliceDeleted", "it is FAILED");
    wait_until_suspended(true);
    assert_ne!(
        rig.wait_for_slices(&["a", "b"])[0]["metadata"]["uid"],
        slices[0]["metadata"]["uid"]
    );

    jobsets.patch("train", &json!({"metadata": {"annotations": {SELECTION: "{"}}}));
    rig.event("SliceCreateFailed", "is not JSON");
    // The Slice's type is tpu7x under this name of the accelerator too.
    let waits = rig.slice_jobset("waits", "async", &["a"]).to_string().replace("tpu7x", "tpu-v7x");
    rig.cluster.create(&waits.parse().unwrap());
    rig.event("SliceCreateSkipped", "its partition a is in the Slice js-train-");
    jobsets.patch("train", &json!({"metadata": {"annotations": selection(&["b", "c"])}}));
    assert_eq!(rig.wait_for_slices(&["b", "c", "a"])[2]["spec"]["type"], "tpu7x");

    jobsets.patch("train", &json!({"spec": rig.slice_jobset("train", "sync", &["b"])["spec"]}));
    rig.set_slice_state(&rig.wait_for_slices(&["b", "a"])[0], "ACTIVE");
    wait_until_suspended(false);

    jobsets.patch("waits", &json!({"metadata": {"labels": {MODE: null}}}));
    jobsets.delete("train");
    rig.wait_for_slices(&[]);
    eventually("no finalizer is left", || {
        jobsets.list().iter().map(|it| it["metadata"].get("finalizers")).eq([None])
    });
    assert!(!provisioner.log().contains("404 page"), "{}", provisioner.log());
    assert!(
        fetch(&provisioner, "metrics", "/metrics").contains("kubernetes_errors_total 0"),
        "{}",
        provisioner.log()
    );
}

#[test]
fn a_static_pool_stays_while_a_slice_or_a_pod_uses_it_or_the_config_map_is_broken() {
    let (rig, _turn) = rig(json!({}));
    let _provisioner = rig.start(&[]);
    rig.declare("cube", "0001-0003");
    rig.wait_for_pools(&["cube-0001", "cube-0002", "cube-0003"]);
    let pool = rig.gke.pool("cube-0001").unwrap();
    assert_eq!(pool["upgradeSettings"], json!({"maxUnavailable": 2}));
    let path =
        "projects/project/reservations/r/reservationBlocks/b/reservationSubBlocks/b-subblock-0001";
    assert_eq!(pool["config"]["reservationAffinity"]["values"], json!([path]));

    for (reservations, why) in
        [("[]", "missing or empty"), ("- {name: r, gscBlock: []}", "unknown field `gscBlock`")]
    {
        rig.write_config_map(reservations);
        assert_eq!(rig.event("NodePoolConfigInvalid", why)["involvedObject"]["name"], CONFIG_MAP);
        rig.assert_nothing_is_deleted();
    }
    rig.cluster.objects("v1", "ConfigMap", &rig.namespace).delete(CONFIG_MAP);
    rig.event("NodePoolConfigInvalid", "there is no ConfigMap");
    rig.assert_nothing_is_deleted();

    let spec = json!({"type": "tpu7x", "topology": "2x2x2", "partitionIds": ["cube-0001"]});
    let metadata = json!({"name": "theirs"});
    rig.cluster.create(
        &json!({"apiVersion": SLICE_API, "kind": "Slice", "metadata": metadata, "spec": spec}),
    );
    let metadata = json!({"namespace": rig.namespace, "name": "notebook"});
    let spec = json!({"nodeName": "cube-0002-1", "containers": [{"name": "main", "image": "app"}]});
    rig.cluster
        .create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
    rig.declare("next", "0001-0003");
    rig.event(
        "NodePoolKept",
        "cube-0001 although the ConfigMap no longer lists it: it is in the Slice theirs",
    );
    rig.event("NodePoolKept", "notebook is still on it");
    rig.wait_for_pools(&["cube-0001", "cube-0002", "next-0003"]);
    assert_eq!(
        (rig.gke.calls("DELETE"), rig.gke.calls("POST").len()),
        (vec!["cube-0003".into()], 4)
    );

    rig.cluster.objects(SLICE_API, "Slice", "").delete("theirs");
    rig.cluster.pods(&rig.namespace).delete_all();
    rig.wait_for_pools(&["next-0001", "next-0002", "next-0003"]);
}

#[test]
fn a_failed_creation_is_told_and_tried_again_and_others_pools_are_adopted_or_left() {
    let (rig, _turn) = rig(
        json!({"STATIC_NODEPOOL_CREATE_CONCURRENCY": 1, "STATIC_NODEPOOL_CREATE_TIMEOUT": "1h"}),
    );
    rig.gke.state().stalled = true;
    rig.gke.state().failures.push_back("GCE_STOCKOUT");
    rig.declare("cube", "0001-0002");
    let provisioner = rig.start(&[]);
    rig.event("NodePoolCreationStarted", "cube-0001");
    rig.settle();
    assert_eq!(rig.gke.calls("POST"), ["cube-0001"]);
    rig.gke.state().stalled = false;
    rig.event("NodePoolCreationFailed", "cube-0001: GCE_STOCKOUT");
    rig.wait_for_pools(&["cube-0001", "cube-0002"]);
    drop(provisioner);

    {
        let state = &mut *rig.gke.state();
        state.calls.clear();
        let [googles, foreign] = state.pools.values_mut().collect::<Vec<_>>().try_into().unwrap();
        googles["config"]["labels"]["google.com/tpu-provisioner-nodepool-hash"] = "5d1f".into();
        (googles["config"]["serviceAccount"], googles["upgradeSettings"]) =
            ("default".into(), json!({"maxSurge": 1}));
        (foreign["config"]["labels"], foreign["status"]) = (json!({}), "ERROR".into());
    }
    let _provisioner = rig.start(&[]);
    rig.event("NodePoolCreationFailed", "cube-0002, which is no static pool");
    rig.settle();
    assert_eq!(rig.gke.state().calls, []);
}

#[test]
fn a_slow_creation_gives_up_its_turn_and_a_refused_one_ends_the_replacements() {
    let (rig, _turn) = rig(
        json!({"STATIC_NODEPOOL_CREATE_CONCURRENCY": 1, "STATIC_NODEPOOL_DELETE_CONCURRENCY": 1}),
    );
    rig.gke.state().stalled = true;
    rig.declare("cube", "0001-0004");
    let provisioner = rig.start(&[("STATIC_NODEPOOL_CREATE_TIMEOUT", "1ms")]);
    rig.event("NodePoolUnhealthy", "too long to create node pool cube-0004");
    rig.gke.state().stalled = false;
    rig.wait_for_pools(&["cube-0001", "cube-0002", "cube-0003", "cube-0004"]);
    drop(provisioner);

    rig.gke
        .state()
        .refusals
        .insert("POST", gke::error(400, "INVALID_ARGUMENT", "No such service account."));
    let _provisioner = rig.start(&[("GCP_NODE_SERVICE_ACCOUNT", "mistyped")]);
    rig.event(
        "NodePoolKept",
        "No more static pools are replaced while GKE refuses to make cube-0001",
    );
    rig.settle();
    assert!(rig.gke.pool("cube-0004").is_some(), "{:?}", rig.gke.calls("DELETE"));
}

#[test]
fn a_dry_run_shows_the_whole_plan_and_writes_nothing() {
    let (rig, _turn) = rig(json!({}));
    rig.declare("old", "0001");
    let provisioner = rig.start(&[]);
    rig.wait_for_pools(&["old-0001"]);
    drop(provisioner);

    rig.declare("new", "0001-0005");
    let created = rig.cluster.create(&rig.slice_jobset("train", "sync", &["a"]));
    let provisioner = rig.start(&[("DRY_RUN", "true")]);
    rig.event("NodePoolDryRun", "would delete node pool old-0001");
    (1..=5).for_each(|number| {
        drop(rig.event("NodePoolDryRun", &format!("would create node pool new-000{number}")))
    });
    rig.event("SliceDryRun", "would create Slice js-train-");
    rig.assert_nothing_is_deleted();
    drop(provisioner);
    let jobsets = rig.cluster.objects(API_VERSION, "JobSet", &rig.namespace);
    assert_eq!(
        (rig.gke.calls("POST").len(), rig.slices().len(), jobsets.get("train")),
        (1, 0, Some(created))
    );
    jobsets.delete("train");
}

#[test]
fn the_mock_makes_the_static_pools_of_the_example_and_finds_them_again() {
    let (rig, _turn) = rig(json!({"PROVIDER": "mock"}));
    let example = repository().join("controllers/provisioner/demo/static-pools.yaml");
    run(rig.cluster.kubectl().args(["apply", "-n", &rig.namespace, "-f"]).arg(&example));
    let nodes = || {
        rig.cluster
            .objects("v1", "Node", "")
            .select("cloud.google.com/gke-tpu-partition-4x4x4-id")
            .len()
    };
    rig.start(&[]).wait_for_log("Created node pool cube-0002");
    assert_eq!(nodes(), 32);

    let fewer = std::fs::read_to_string(example).unwrap().replace("0001-0002", "0001");
    let data = &slicegate_harness::documents(&fewer)[0]["data"];
    rig.cluster
        .objects("v1", "ConfigMap", &rig.namespace)
        .patch(CONFIG_MAP, &json!({"data": data}));
    let provisioner = rig.start(&[]);
    provisioner.wait_for_log("Deleted node pool cube-0002");
    assert!(nodes() == 16 && !provisioner.log().contains("cube-0001"), "{}", provisioner.log());
}

#[test]
fn the_role_has_the_rights_for_slices_only_while_they_are_on() {
    for is_on in [false, true] {
        let values =
            json!({"provisioner": {"enabled": true, "env": {"ENABLE_SLICE_CONTROLLER": is_on}}});
        let mut objects = render_chart("system", &values);
        objects
            .retain(|it| it["metadata"]["labels"]["app.kubernetes.io/component"] == "provisioner");
        let rules = objects.iter().map(|object| object["rules"].to_string()).collect::<String>();
        for word in ["\"slices\"", "leaderworkersets", "configmaps", "patch"] {
            assert_eq!(rules.contains(word), is_on, "{word}");
        }
    }
}
