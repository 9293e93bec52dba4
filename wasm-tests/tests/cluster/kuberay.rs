//! Under the real KubeRay operator. No kubelet runs, so its pods stay Pending.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::{
    Cluster, Process, Serve, Webhook, documents, eventually, output_in_time, peer, ray, upstream,
};

use crate::support::*;

pub const WORKERS: &str = "ray.io/node-type=worker";

#[test]
#[ignore = "needs SLICEGATE_PEER_KUBERAY and SLICEGATE_UPSTREAM"]
fn peer_kuberay_with_index_labels() {
    run_samples(true, "auto");
}

#[test]
#[ignore = "needs SLICEGATE_PEER_KUBERAY and SLICEGATE_UPSTREAM"]
fn peer_kuberay_without_index_labels() {
    run_samples(false, "auto");
}

#[test]
#[ignore = "needs SLICEGATE_PEER_KUBERAY and SLICEGATE_UPSTREAM"]
fn peer_kuberay_without_index_labels_behind_a_fence() {
    run_samples(false, "fence");
}

pub fn start_webhooks(cluster: &Cluster, lookup: &str) -> Serve {
    let policies = [json!({"name": "ray-topology"}), tpu_pod(lookup)["policies"][0].take()];
    let builder = Serve::builder().kubeconfig(cluster.kubeconfig());
    let serve = builder.config(json!({"policies": policies})).start();
    cluster.register(pod_webhook(&serve.url("/mutate")));
    let resources = ["rayclusters", "rayjobs", "rayservices"];
    let validating = Webhook::validating(&serve.url("/validate"));
    cluster.register(validating.rule(&["CREATE", "UPDATE"], "ray.io", &resources));
    serve
}

pub fn start_operator(cluster: &Cluster, index_labels: bool) -> Process {
    let mut operator = Command::new(peer("KUBERAY"));
    operator.env("KUBECONFIG", cluster.kubeconfig()).args([
        "--enable-leader-election=false",
        "--metrics-addr=0",
        "--health-probe-bind-address=0",
        &format!("--feature-gates=RayMultiHostIndexing={index_labels}"),
    ]);
    Process::spawn(&mut operator)
}

fn run_samples(index_labels: bool, lookup: &str) {
    let samples = std::fs::read_dir(upstream().join("kuberay/samples")).unwrap();
    let samples: BTreeSet<_> = samples.map(|entry| entry.unwrap().path()).collect();
    assert!(!samples.is_empty());
    let cluster = Cluster::start();
    ray::install_crds(&cluster);

    let _serve = start_webhooks(&cluster, lookup);
    let operator = start_operator(&cluster, index_labels);

    for path in samples {
        println!("{}", path.display());
        let mut resource = documents(&std::fs::read_to_string(&path).unwrap()).remove(0);
        let namespace = cluster.namespace("sample");
        resource["metadata"]["namespace"] = namespace.clone().into();
        cluster.create(&resource);
        let ray_clusters = cluster.objects("ray.io/v1", "RayCluster", &namespace);
        let ray_cluster = operator.wait_until("a RayCluster exists", || ray_clusters.list().pop());
        let hosts = ray_cluster["spec"]["workerGroupSpecs"][0]["numOfHosts"].as_u64().unwrap();
        let sample = Sample { cluster: &cluster, namespace, ray_cluster, hosts: hosts as usize };

        let pods = sample.settle(1);
        let labels = &pods[0]["metadata"]["labels"];
        assert_eq!(labels["ray.io/worker-group-replica-index"].is_string(), index_labels);
        sample.assert_plan_agrees(&path, &pods, index_labels);
        if resource["kind"] == "RayCluster" {
            sample.scale_and_replace();
        }
    }
}

struct Sample<'a> {
    cluster: &'a Cluster,
    namespace: String,
    ray_cluster: Value,
    hosts: usize,
}

impl Sample<'_> {
    fn workers(&self) -> Vec<Value> {
        self.cluster.pods(&self.namespace).select(WORKERS)
    }

    /// Waits for the pods of `slices` slices, checks them, and returns them in slot order.
    fn settle(&self, slices: usize) -> Vec<Value> {
        let mut pods = eventually("the operator has made its pods", || {
            Some(self.workers()).filter(|pods| pods.len() == slices * self.hosts)
        });
        assert_whole_slices(&pods, slices, self.hosts);
        pods.sort_by_key(ray::slot);
        pods
    }

    /// Sets the group's size, and waits until the operator has acted on this very change.
    fn set(&self, replicas: usize, workers_to_delete: &[&str]) {
        let ray_clusters = self.cluster.objects("ray.io/v1", "RayCluster", &self.namespace);
        let mut group = self.ray_cluster["spec"]["workerGroupSpecs"][0].clone();
        group["replicas"] = replicas.into();
        group["maxReplicas"] = 10.into();
        group["scaleStrategy"] = json!({"workersToDelete": workers_to_delete});
        let patch = json!({"spec": {"workerGroupSpecs": [group]}});
        ray_clusters.patch(name(&self.ray_cluster), &patch);
        let pods = self.cluster.pods(&self.namespace);
        eventually("the listed workers are gone", || {
            workers_to_delete.iter().all(|name| pods.get(name).is_none())
        });
    }

    fn scale_and_replace(&self) {
        self.set(3, &[]);
        let pods = self.settle(3);

        // As Ray's autoscaler removes a slice: fewer replicas, and its pods by name.
        let last: Vec<_> = pods[2 * self.hosts..].iter().map(name).collect();
        self.set(2, &last);
        let pods = self.settle(2);

        // The list is never cleared, so a replacement with a listed name would be deleted for ever.
        let listed = [name(&pods[0])];
        self.set(2, &listed);
        let replaced = self.settle(2);
        assert!(replaced.iter().all(|pod| name(pod) != listed[0]));

        // Growing takes more passes over that list. None may touch the replacement.
        self.set(3, &listed);
        let uids = |pods: &[Value]| -> Vec<Value> {
            pods.iter().map(|pod| pod["metadata"]["uid"].clone()).collect()
        };
        assert_eq!(uids(&self.settle(3)[..replaced.len()]), uids(&replaced));
    }

    fn assert_plan_agrees(&self, file: &Path, pods: &[Value], index_labels: bool) {
        let mut plan = Serve::command();
        plan.args(["plan", "-o", "json", "-n", &self.namespace]).arg(file);
        let plan = output_in_time(|| plan.output());
        assert!(plan.status.success(), "{plan:?}");
        let plan: Vec<Value> = serde_json::from_slice(&plan.stdout).unwrap();
        let planned: Vec<_> = plan.iter().filter(|entry| entry["kind"] == "Pod").collect();
        assert_eq!(planned.len(), pods.len());
        for (entry, pod) in planned.iter().zip(pods) {
            assert_eq!(placement(&entry["object"]), placement(pod), "index labels: {index_labels}");
        }
    }
}

/// What decides a worker's place, with the cluster's name, which may be random, left out.
fn placement(pod: &Value) -> String {
    let (spec, labels) = (&pod["spec"], &pod["metadata"]["labels"]);
    let variables = spec["containers"][0]["env"].as_array().unwrap().iter();
    let ours =
        variables.filter(|variable| name_starts_with(variable, &["TPU_", "MEGASCALE_", "TORCH_"]));
    let ours: Vec<_> = ours.map(|variable| (&variable["name"], &variable["value"])).collect();
    let slot = (&labels["replicaIndex"], &labels["slicegate.io/host"]);
    let shown =
        json!([spec["hostname"], spec["subdomain"], spec["affinity"].is_object(), slot, ours]);
    shown.to_string().replace(labels["ray.io/cluster"].as_str().unwrap(), "CLUSTER")
}

fn name_starts_with(variable: &Value, prefixes: &[&str]) -> bool {
    variable["name"].as_str().is_some_and(|name| prefixes.iter().any(|p| name.starts_with(p)))
}
