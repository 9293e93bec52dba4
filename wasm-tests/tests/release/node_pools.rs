//! The names and labels of node pools, by which a later provisioner knows them as its own.

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Process, documents, eventually};

use crate::record::{assert_as_recorded, program, read_given};

/// With every variable of the release set, and the mock in the place of GKE.
fn provisioner(cluster: &Cluster) -> Process {
    let settings = read_given("provisioner.env");
    let mut command = program("slicegate-provisioner");
    command.envs(settings.lines().map(|line| line.split_once('=').unwrap()));
    command.args(["--metrics-bind-address=0", "--health-probe-bind-address=0", "--kubeconfig"]);
    Process::spawn(command.arg(cluster.kubeconfig()))
}

#[test]
fn pools_get_the_same_names_and_labels_and_old_ones_stay_ours() {
    let cluster = Cluster::shared();
    cluster.install_minimal_crd("jobset.x-k8s.io/v1alpha2", "JobSet");
    let nodes = cluster.objects("v1", "Node", "");

    // A pool that the release made for a JobSet that has since been deleted.
    for node in documents(&read_given("live-nodes.yaml")) {
        cluster.create(&node);
    }
    let _ = cluster.try_create(&json!({
        "apiVersion": "v1", "kind": "ServiceAccount",
        "metadata": {"namespace": "default", "name": "default"},
    }));
    for mut object in documents(&read_given("pending-jobset.yaml")) {
        object["metadata"]["namespace"] = "default".into();
        cluster.create(&object);
    }
    let verdict = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
    cluster.pods("default").patch_status("demo-workers-0-0", &json!({"conditions": [verdict]}));

    let provisioner = provisioner(cluster);
    let of_jobset =
        |name: &str| nodes.select(&format!("google.com/tpu-provisioner-jobset-name={name}"));
    provisioner.wait_until("the pool has both its nodes", || of_jobset("demo").len() == 2);
    let labels = |node: Value| {
        (node["metadata"]["name"].as_str().unwrap().to_owned(), node["metadata"]["labels"].clone())
    };
    assert_as_recorded("node-pool", &of_jobset("demo").into_iter().map(labels).collect());
    eventually("the old pool is cleaned up", || of_jobset("gone").is_empty());
}
