//! The real operator, restarted with index labels on, as an upgrade to KubeRay 1.6 does.

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{Cluster, Serve, eventually, output_in_time};

use crate::kuberay::{WORKERS, start_operator, start_webhooks};
use crate::support::*;

const UNINDEXED: &str = "ray.io/node-type=worker,!ray.io/worker-group-replica-index";

#[test]
#[ignore = "needs SLICEGATE_PEER_KUBERAY and SLICEGATE_UPSTREAM"]
fn peer_kuberay_is_upgraded_under_running_clusters() {
    let cluster = Cluster::start();
    ray::install_crds(&cluster);
    let _serve = start_webhooks(&cluster, "confirm");
    let workers = |group: &Group, count: usize| {
        eventually(&format!("{} has {count} workers", group.namespace), || {
            Some(cluster.pods(&group.namespace).select(WORKERS)).filter(|pods| pods.len() == count)
        })
    };
    let scale = |group: &Group, replicas| {
        let patch = json!({"spec": group.resource("RayCluster", replicas)["spec"]});
        cluster.objects("ray.io/v1", "RayCluster", &group.namespace).patch("ray", &patch);
    };
    let [single, multi, drained] = [("single", 1), ("multi", 4), ("drained", 4)]
        .map(|(name, hosts)| Group::new(&cluster.namespace(name), hosts));

    let old_operator = start_operator(&cluster, false);
    for group in [&single, &multi, &drained] {
        cluster.create(&group.resource("RayCluster", 2));
        assert_whole_slices(&workers(group, 2 * group.hosts), 2, group.hosts);
    }
    scale(&drained, 0);
    workers(&drained, 0);
    drop(old_operator);
    let _operator = start_operator(&cluster, true);

    // The new pods come with the indices 0 to 3.
    scale(&single, 6);
    assert_whole_slices(&workers(&single, 6), 6, 1);

    scale(&drained, 2);
    assert_whole_slices(&workers(&drained, 8), 2, 4);

    // The operator no longer sees slices of several hosts, and makes each a second time.
    assert_eq!(slot_faults(&workers(&multi, 16), 2, 4).len(), 8);
    let findings = diagnose(&cluster, &multi);
    println!("{findings:#}");
    let is_twin = |finding: &&Value| finding["check"] == "duplicate-worker-id";
    assert_eq!(findings.as_array().unwrap().iter().filter(is_twin).count(), 2, "{findings:#}");

    let pods = cluster.pods(&multi.namespace);
    pods.select(UNINDEXED).iter().for_each(|pod| pods.delete(name(pod)));
    assert_whole_slices(&workers(&multi, 8), 2, 4);
}

fn diagnose(cluster: &Cluster, group: &Group) -> Value {
    let mut doctor = Serve::command();
    doctor.args(["doctor", "--live", "-o", "json", "-n", &group.namespace]);
    doctor.env("KUBECONFIG", cluster.kubeconfig());
    serde_json::from_slice(&output_in_time(|| doctor.output()).stdout).unwrap()
}
