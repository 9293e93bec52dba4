//! Whole cycles, with the real scheduler. They share a cluster of their own, and take turns.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;
use slicegate_harness::{
    Cluster, Process, Serve, Webhook, eventually, is_too_slow, repository, run,
};

use crate::support::workload::JobSet;
use crate::support::{Rig, install_jobset_crd};

fn scheduled_cluster() -> (&'static Cluster, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    static CLUSTER: LazyLock<(Cluster, Process)> = LazyLock::new(|| {
        let cluster = Cluster::start();
        let scheduler = cluster.start_scheduler();
        (cluster, scheduler)
    });
    (&CLUSTER.0, TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Waits until all pods of the namespace are bound, and gives their nodes.
fn bound_nodes(cluster: &Cluster, namespace: &str) -> BTreeSet<String> {
    eventually("the pods are bound", || {
        let pods = cluster.pods(namespace).list();
        pods.iter()
            .map(|pod| pod["spec"]["nodeName"].as_str().map(String::from))
            .collect::<Option<_>>()
    })
}

#[test]
fn a_job_is_keyed_gets_its_pool_runs_and_gives_the_pool_back() {
    let (cluster, _turn) = scheduled_cluster();
    install_jobset_crd(cluster);
    let rig = Rig::on(cluster, json!({}));
    let serve = Serve::builder().kubeconfig(cluster.kubeconfig()).start();
    let webhook = Webhook::mutating(&serve.url("/mutate")).rule(&["CREATE"], "batch", &["jobs"]);
    cluster.register(webhook.namespace(&rig.namespace));
    let _provisioner = rig.start(&[("NODEPOOL_DELETION_DELAY", "2s")]);

    let jobset = rig.jobset("train");
    jobset.create();
    let job =
        eventually("the policy answers in time", || match cluster.try_create(&jobset.job(0)) {
            Err(error) if is_too_slow(&error.message) => Err(error),
            answer => Ok(answer.unwrap()),
        });
    assert_eq!(job["spec"]["template"]["spec"]["nodeSelector"]["job-key"], jobset.key(0));
    for index in 0..2 {
        cluster.create(&JobSet::pod_of(&job, index));
    }

    let name = jobset.pool(0);
    let nodes = bound_nodes(cluster, &rig.namespace);
    assert_eq!(nodes, [0, 1].map(|host| format!("{name}-{host}")).into());
    let pool = rig.gke.pool(&name).unwrap();
    assert_eq!(pool["config"]["machineType"], "ct6e-standard-4t");
    assert_eq!(pool["placementPolicy"]["tpuTopology"], "2x4");
    rig.event("NodePoolCreationSucceeded", &name);

    for index in 0..2 {
        jobset.pods().patch_status(&jobset.pod_name(0, index), &json!({"phase": "Succeeded"}));
    }
    rig.assert_nothing_is_deleted();
    let completed = Instant::now();
    jobset.complete();
    rig.event("NodePoolDeletionSucceeded", &name);
    assert!(completed.elapsed() >= Duration::from_secs(2), "it went before the delay");
    assert_eq!(cluster.objects("v1", "Node", "").list().len(), 0);
    assert_eq!([rig.gke.calls("POST"), rig.gke.calls("DELETE")], [[name.clone()], [name]]);
}

#[test]
fn the_mock_runs_the_example_and_survives_a_restart_and_the_loss_of_the_jobset_api() {
    let (cluster, _turn) = scheduled_cluster();
    let rig = Rig::on(cluster, json!({"env": {"PROVIDER": "Mock"}}));
    let example = repository().join("controllers/provisioner/demo");
    let kubectl = |verb: &str| {
        let mut kubectl = cluster.kubectl();
        run(kubectl.args([verb, "-n", &rig.namespace, "-f"]).arg(example.join("jobset.yaml")))
    };
    let nodes = || cluster.objects("v1", "Node", "").list().len();
    let crds = cluster.objects("apiextensions.k8s.io/v1", "CustomResourceDefinition", "");
    let remove_crd = || {
        crds.delete("jobsets.jobset.x-k8s.io");
        eventually("the CRD is gone", || crds.get("jobsets.jobset.x-k8s.io").is_none());
    };
    remove_crd();
    cluster.install_crd_file(example.join("crd.yaml"));
    let provisioner = rig.start(&[]);
    kubectl("apply");
    assert_eq!(bound_nodes(cluster, &rig.namespace).len(), 2);
    kubectl("delete");
    provisioner.wait_for_log("Deleted node pool");
    assert_eq!(nodes(), 0);
    kubectl("apply");
    bound_nodes(cluster, &rig.namespace);

    // The watch must show the deletion before it goes with the CRD. The pods keep the pool.
    let kept = || provisioner.log().matches("although its JobSet is gone").count();
    let before = kept();
    rig.jobset("demo").delete();
    provisioner.wait_until("it has seen the JobSet go", || kept() > before);

    // With no JobSet API to ask, nothing shows that the JobSet has ended.
    remove_crd();
    provisioner.wait_for_log("since it may be in use: cannot read the JobSet");
    drop(provisioner);
    cluster.pods(&rig.namespace).delete_all();
    let provisioner = rig.start(&[]);
    provisioner.wait_for_log("is JobSet installed?");
    assert_eq!(nodes(), 2);

    install_jobset_crd(cluster);
    provisioner.wait_for_log("Deleted node pool");
    assert_eq!((nodes(), rig.gke.state().lists), (0, 0));
}

#[test]
fn the_scheduler_agrees_that_each_pod_fits_the_pool_that_is_made_for_it() {
    let (cluster, _turn) = scheduled_cluster();
    install_jobset_crd(cluster);
    let rig = Rig::on(cluster, json!({}));
    let _provisioner = rig.start(&[]);
    let reserved = [
        ("reservation-name", "r"),
        ("reservation-project", "p"),
        ("reservation-affinity", "specific"),
        ("reservation-blocks", "b"),
        ("reservation-subblocks", "s"),
    ];
    let jobsets = [
        rig.jobset("tolerant").on_gke(&[("gke-spot", "true")]).tolerating_spot(),
        rig.jobset("intolerant").on_gke(&[("gke-spot", "true")]),
        rig.jobset("provisioning").on_gke(&[("gke-provisioning", "spot")]),
        rig.jobset("reserved").on_gke(&reserved),
        rig.jobset("placed").on_gke(&[("placement-policy-name", "mine")]),
        rig.jobset("zoned").selecting("topology.kubernetes.io/zone", "us-east5-b"),
    ];
    for jobset in &jobsets {
        jobset.create();
        cluster.create(&jobset.pod(0, 0));
    }
    assert_eq!(bound_nodes(cluster, &rig.namespace).len(), jobsets.len());

    cluster.pods(&rig.namespace).delete_all();
    jobsets.iter().for_each(JobSet::delete);
    eventually("the pools are gone", || rig.gke.state().pools.is_empty());
}
