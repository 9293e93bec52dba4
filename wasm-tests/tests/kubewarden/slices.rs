//! tpu-pod in two real policy servers, behind the real API server, with the RBAC that we ship.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{ApiError, Cluster, Kubewarden, eventually};

use crate::manifests::{grant, webhook};

const SERVERS: usize = 2;
const CREATORS: usize = 8;

#[test]
#[ignore = "needs Kubewarden's policy-server in SLICEGATE_PEER_POLICY_SERVER"]
fn peer_two_policy_servers_give_each_slot_once_and_leak_no_watch() {
    let (cluster, kubewarden) = (Cluster::start(), Kubewarden::new());
    ray::install_crds(&cluster);
    let kubeconfig = grant(&cluster, "tpu-pod");
    // Kubewarden hangs on a list that RBAC refuses.
    cluster.wait_for_right("kubewarden", "policy-server", "watch", "", "pods");
    let policies = json!({"tpu-pod": kubewarden.entry("tpu-pod", &json!({}))});
    let servers = [(); SERVERS].map(|()| kubewarden.start_server(&policies, &kubeconfig));
    for (index, server) in servers.iter().enumerate() {
        // A label stands in for the Service, so that each server surely gets half of the pods.
        let selector = json!({"matchLabels": {"server": index.to_string()}});
        cluster
            .register(webhook("tpu-pod", &server.url("tpu-pod")).set("objectSelector", selector));
    }
    let idle = watches(&cluster);

    let workers = ray_cluster(&cluster, "big", 4, 64);
    let (next, retries) = (AtomicUsize::new(0), AtomicUsize::new(0));
    thread::scope(|scope| {
        for _ in 0..CREATORS {
            scope.spawn(|| {
                while let turn @ ..256 = next.fetch_add(1, Ordering::Relaxed) {
                    create(&cluster, &workers[turn % SERVERS], &retries);
                }
            });
        }
    });
    check_and_delete(&cluster, "big", 4, 64);
    println!("256 pods took {retries:?} retries");
    // Each of a server's first, simultaneous lists may start a watch of its own.
    let settled = watches(&cluster);
    assert!((SERVERS..=CREATORS).contains(&(settled - idle)), "{idle} became {settled}");
    println!("the servers hold {} watches", settled - idle);

    for number in 0..50 {
        let name = format!("brief-{number}");
        for worker in ray_cluster(&cluster, &name, 1, 4).iter().cycle().take(4) {
            create(&cluster, worker, &retries);
        }
        check_and_delete(&cluster, &name, 1, 4);
    }
    // A watch that has timed out is away for a moment.
    eventually("the watches are as many as before", || watches(&cluster) == settled);
}

/// Retries as an operator does: after a lost race for a name, or a denial that promises a retry.
fn create(cluster: &Cluster, pod: &Value, retries: &AtomicUsize) {
    eventually("the pod is created", || {
        cluster.try_create(pod).inspect_err(|ApiError { code, message }| {
            assert!(*code == 409 || message.contains("retry"), "{code}: {message}");
            retries.fetch_add(1, Ordering::Relaxed);
        })
    });
}

/// Creates a RayCluster, and returns one of its workers for each server.
fn ray_cluster(cluster: &Cluster, name: &str, slices: usize, hosts: usize) -> [Value; SERVERS] {
    let group = Group::new("default", hosts);
    let mut owner = group.resource("RayCluster", slices);
    owner["metadata"]["name"] = json!(name);
    let uid = cluster.create(&owner)["metadata"]["uid"].as_str().unwrap().to_owned();
    let mut pod = Group { owner: uid, ..group }.pod();
    pod["metadata"]["ownerReferences"][0]["name"] = json!(name);
    pod["metadata"]["labels"]["ray.io/cluster"] = json!(name);
    std::array::from_fn(|server| {
        pod["metadata"]["labels"]["server"] = json!(server.to_string());
        pod.clone()
    })
}

/// Checks that the stored pods fill each slot once, and removes them with their RayCluster.
fn check_and_delete(cluster: &Cluster, name: &str, slices: usize, hosts: usize) {
    let pods = cluster.pods("default");
    let mut slots: Vec<_> = pods.list().iter().map(ray::slot).collect();
    slots.sort();
    let every_slot: Vec<_> = (0..slices * hosts).map(|slot| (slot / hosts, slot % hosts)).collect();
    assert_eq!(slots, every_slot, "{name}");
    pods.delete_all();
    cluster.objects("ray.io/v1", "RayCluster", "default").delete(name);
}

/// Open watches of the kinds that tpu-pod reads, by the API server's own count.
fn watches(cluster: &Cluster) -> usize {
    let metrics = cluster.request("GET", "/metrics", &Value::Null).unwrap();
    let kinds = ["pods", "services", "rayclusters"].map(|kind| format!(",resource=\"{kind}\""));
    (metrics.as_str().unwrap().lines())
        .filter(|line| line.starts_with("apiserver_longrunning_requests{"))
        .filter(|line| line.contains("WATCH") && kinds.iter().any(|kind| line.contains(kind)))
        .map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap())
        .sum()
}
