//! Under the real Kueue, KubeRay and scheduler.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{Cluster, eventually};

use crate::kuberay::{WORKERS, start_operator, start_webhooks};
use crate::pools::{POOL_KEY, Pools, SUBBLOCK_KEY};
use crate::support::*;

const VERSION: &str = "kueue.x-k8s.io/v1beta2";

/// Kueue packs both slices into one pool, where affinity by node pool would keep one of them out.
/// Each has its own group, as Kueue mixes the slices of one.
#[test]
#[ignore = "needs SLICEGATE_PEER_KUEUE, SLICEGATE_PEER_KUBERAY and SLICEGATE_UPSTREAM"]
fn peer_kueue_places_the_slices_of_a_ray_cluster() {
    let cluster = Cluster::start();
    ray::install_crds(&cluster);
    let _serve = start_webhooks(&cluster, "confirm");
    let _kueue = cluster.start_kueue(&["ray.io/raycluster"]);
    let _others = (start_operator(&cluster, true), cluster.start_scheduler());
    let mut pools = Pools::new(&cluster);
    pools.add("4x8", 8, 2);
    let group = Group::new(&cluster.namespace("kueue"), 4);
    create_queue(&cluster, &group.namespace, &pools.selector("4x8"));

    let mut resource = group.resource("RayCluster", 1);
    resource["metadata"]["labels"] = json!({"kueue.x-k8s.io/queue-name": "tpus"});
    // Kueue gives a flavor, and so nodes, only to pods that ask for something.
    let head = &mut resource["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0];
    head["resources"] = json!({"requests": {"cpu": "1"}});
    let template = &mut resource["spec"]["workerGroupSpecs"][0]["template"];
    template["spec"]["nodeSelector"] = pools.selector("4x8");
    template["metadata"]["annotations"] = json!({
        "cloud.google.com/gke-tpu-slice-topology": "4x4",
        "kueue.x-k8s.io/podset-required-topology": SUBBLOCK_KEY,
    });
    let groups = resource["spec"]["workerGroupSpecs"].as_array_mut().unwrap();
    groups.push(groups[0].clone());
    groups[1]["groupName"] = "second".into();
    cluster.create(&resource);

    let workloads = cluster.objects(VERSION, "Workload", &group.namespace);
    eventually("Kueue admits the cluster", || {
        let status = workloads.list().pop().unwrap_or_default()["status"].take();
        if status["admission"].is_object() { Ok(()) } else { Err(status) }
    });
    let pods = pools.wait_until_bound(&group.namespace, WORKERS, 8);
    let group_of = |pod: &Value| pod["metadata"]["labels"]["ray.io/group"].to_string();
    let (first, second): (Vec<_>, Vec<_>) =
        pods.iter().cloned().partition(|pod| group_of(pod) == group_of(&pods[0]));
    assert_whole_slices(&first, 1, 4);
    assert_whole_slices(&second, 1, 4);
    assert!(pods.iter().all(|pod| pod["spec"]["affinity"].is_null()));
    let places = |key| -> BTreeSet<_> {
        pods.iter().map(|pod| (pools.domain(pod, key), group_of(pod))).collect()
    };
    assert_eq!(places(SUBBLOCK_KEY).len(), 2, "each slice is in one subblock");
    assert_eq!(BTreeSet::from_iter(places(POOL_KEY).iter().map(|(pool, _)| pool)).len(), 1);
}

fn create_queue(cluster: &Cluster, namespace: &str, node_labels: &Value) {
    let levels = [POOL_KEY, SUBBLOCK_KEY, "kubernetes.io/hostname"];
    let quotas = ["cpu", "memory", "google.com/tpu"];
    let flavor = json!({
        "name": "tpus", "resources": quotas.map(|name| json!({"name": name, "nominalQuota": "1Ti"})),
    });
    let resources = json!([{"coveredResources": quotas, "flavors": [flavor]}]);
    for (kind, spec) in [
        ("Topology", json!({"levels": levels.map(|key| json!({"nodeLabel": key}))})),
        ("ResourceFlavor", json!({"nodeLabels": node_labels, "topologyName": "tpus"})),
        ("ClusterQueue", json!({"namespaceSelector": {}, "resourceGroups": resources})),
        ("LocalQueue", json!({"clusterQueue": "tpus"})),
    ] {
        let metadata =
            json!({"name": "tpus", "namespace": (kind == "LocalQueue").then_some(namespace)});
        cluster.create(
            &json!({"apiVersion": VERSION, "kind": kind, "metadata": metadata, "spec": spec}),
        );
    }
}
