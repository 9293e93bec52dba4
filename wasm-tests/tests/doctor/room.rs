//! `plan` with nodes in its context.

use serde_json::{Value, json};
use slicegate_harness::ray::Group;
use slicegate_harness::{Cluster, Scratch};

use crate::fixture::set_env;
use crate::support::{piped, stream};

/// A RayCluster that selects only the nodes of [`pool`].
fn workload(site: &str, hosts: usize) -> Value {
    let mut workload = Group::new(site, hosts).resource("RayCluster", 1);
    workload["spec"]["workerGroupSpecs"][0]["template"]["spec"]["nodeSelector"]["site"] =
        site.into();
    workload
}

fn pool(site: &str) -> Vec<Value> {
    let mut labels =
        workload(site, 4)["spec"]["workerGroupSpecs"][0]["template"]["spec"]["nodeSelector"].take();
    labels["cloud.google.com/gke-nodepool"] = "small".into();
    let nodes = (0..4).map(|host| {
        let chips = json!({"google.com/tpu": "4"});
        let metadata = json!({"name": format!("{site}-{host}"), "labels": labels});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"capacity": chips, "allocatable": chips}})
    });
    nodes.collect()
}

#[test]
fn plan_says_which_pools_can_take_a_slice_and_only_warns_if_none_can() {
    let files = Scratch::new();
    let nodes = files.write("nodes.json", stream(&pool("ml")));
    let plan = |hosts, output| {
        let arguments = ["plan", "-o", output, "--context", nodes.to_str().unwrap()];
        piped(workload("ml", hosts).to_string(), &arguments).exits(0)
    };
    plan(4, "text").prints("room for group \"tpu\", 1 slice of 4 hosts, in node pool small");
    let finding = &plan(16, "json").json()[0]["findings"][0];
    assert_eq!([&finding["code"], &finding["severity"]], ["no-such-pool", "warning"]);
    assert!(
        finding["problem"].as_str().unwrap().contains("has tpu-v5-lite-podslice 4x4"),
        "{finding}"
    );
    assert!(!piped(workload("ml", 4).to_string(), &["plan"]).exits(0).stdout.contains("room"));
}

#[test]
fn plan_sees_who_holds_the_nodes_of_a_cluster() {
    let cluster = Cluster::shared();
    let site = cluster.namespace("room");
    pool(&site).iter().for_each(|node| _ = cluster.create(node));
    let mut holder = Group::new(&cluster.namespace("holder"), 1).pod();
    holder["spec"]["nodeName"] = format!("{site}-2").into();
    cluster.create(&holder);
    let plan = |kubeconfig: &std::path::Path| {
        piped(
            workload(&site, 4).to_string(),
            &["plan", "--kubeconfig", kubeconfig.to_str().unwrap()],
        )
        .exits(0)
    };
    plan(cluster.kubeconfig()).prints("3 nodes for the slice, which needs 4: RayCluster holder-");
    let rules =
        json!([{"apiGroups": [""], "resources": ["pods", "services"], "verbs": ["list", "get"]}]);
    plan(&cluster.kubeconfig_with_rules(&rules)).complains("may not list nodes");
}

#[test]
fn plan_fails_if_its_own_pods_would_be_twins() {
    let mut workload = workload("ml", 4);
    let template = &mut workload["spec"]["workerGroupSpecs"][0]["template"];
    template["spec"]["containers"][0]["env"] = json!([{"name": "TPU_WORKER_ID"}]);
    set_env(template, "TPU_WORKER_ID", "3");
    piped(workload.to_string(), &["plan", "--policy", "tpu-pod"])
        .exits(1)
        .prints("more than one worker has TPU_WORKER_ID 3");
}
