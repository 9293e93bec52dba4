//! Beside the Go webhook, ai-on-gke/kuberay-tpu-webhook.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    Authority, Http, Process, Scratch, Serve, creation_review, eventually, free_port, in_time,
    patched, peer, render_chart,
};

use crate::support::*;

/// Either webhook, started with the Go one's flags.
struct Server {
    url: String,
    _process: Process,
    _files: Scratch,
}

impl Server {
    fn go(kubeconfig: &Path) -> Self {
        Self::start(Command::new(peer("GO_WEBHOOK")), kubeconfig, "/")
    }

    fn ours(kubeconfig: &Path) -> Self {
        Self::start(Serve::command(), kubeconfig, "/readyz")
    }

    fn start(mut command: Command, kubeconfig: &Path, ready: &str) -> Self {
        let (files, address) = (Scratch::new(), format!("127.0.0.1:{}", free_port()));
        let (certificate, key) = Authority::shared().issue().write(&files);
        command.args(["--v=0", "--bind-address", &address, "--kube-config-path"]).arg(kubeconfig);
        command.arg("--tls-cert-file").arg(certificate).arg("--tls-private-key-file").arg(key);
        let (process, http) = (Process::spawn(&mut command), Http::new());
        process.wait_until("it is ready", || http.probe(&format!("https://{address}{ready}")));
        Self { url: format!("https://{address}/mutate"), _process: process, _files: files }
    }

    fn mutate(&self, pod: &Value) -> Value {
        let ask = || Http::new().post_json(&self.url, &creation_review(pod)).unwrap();
        patched(pod, &in_time(|| ask().json()["response"].take()))
    }
}

#[test]
#[ignore = "needs SLICEGATE_PEER_GO_WEBHOOK"]
fn peer_either_webhook_completes_a_slice_that_the_other_began() {
    let cluster = cluster();
    let role = pod_reader(cluster);
    let (go, ours) = (Server::go(&role), Server::ours(&role));
    for order in [[&go, &ours], [&ours, &go]] {
        let group = Group::new(&cluster.namespace("handover"), 4);
        for (server, count) in order.into_iter().zip([6, 6]) {
            let webhook = cluster.register(pod_webhook(&server.url).namespace(&group.namespace));
            for _ in 0..count {
                let stored = cluster.create(&group.pod());
                // The Go webhook trusts its cache, so let that catch up.
                eventually("the Go webhook has seen the pod", || {
                    ray::slot(&go.mutate(&group.pod())) != ray::slot(&stored)
                });
            }
            webhook.remove();
        }
        let pods = cluster.pods(&group.namespace).list();
        assert_whole_slices(&pods, 3, 4);
        // The pods of a slice must select each other, or they land on different node pools.
        for pod in &pods {
            let first =
                pods.iter().find(|other| ray::slot(other) == (ray::slot(pod).0, 0)).unwrap();
            let [own, firsts] = [pod, first].map(|pod| &pod["spec"]["affinity"]["podAffinity"]);
            assert_eq!(own, firsts);
            let [own, firsts] = [pod, first].map(|pod| &pod["metadata"]["labels"]["replicaIndex"]);
            assert_eq!(own, firsts);
        }
    }
}

#[test]
#[ignore = "needs SLICEGATE_PEER_GO_WEBHOOK"]
fn peer_both_webhooks_together_make_whole_slices_in_either_order() {
    let cluster = cluster();
    let (go, ours) = (Server::go(&pod_reader(cluster)), Server::ours(cluster.kubeconfig()));
    for go_is_first in [true, false] {
        for (hosts, is_indexed) in [(4, false), (4, true), (1, true)] {
            let group = with_ray_cluster(cluster, Group::new(&cluster.namespace("both"), hosts), 3);
            let objects = render_chart("a", &json!({}));
            let mut all = objects.into_iter();
            let mut configuration =
                all.find(|it| it["kind"] == "MutatingWebhookConfiguration").unwrap();
            let mut own = configuration["webhooks"][0].take();
            own["namespaceSelector"] =
                json!({"matchLabels": {"kubernetes.io/metadata.name": group.namespace}});
            own["clientConfig"] =
                json!({"url": ours.url, "caBundle": Authority::shared().bundle()});
            let mut theirs = own.clone();
            (theirs["name"], theirs["reinvocationPolicy"]) =
                ("go.example.com".into(), "Never".into());
            theirs["clientConfig"]["url"] = go.url.as_str().into();
            configuration["webhooks"] =
                if go_is_first { json!([theirs, own]) } else { json!([own, theirs]) };
            let registration = cluster.register_configuration(&configuration);

            // Several at once, so that the Go webhook's cache is behind and the two disagree.
            std::thread::scope(|scope| {
                for replica in 0..3 {
                    let group = &group;
                    scope.spawn(move || {
                        for host in 0..hosts {
                            let pod = if is_indexed {
                                group.indexed_pod(2 - replica, host)
                            } else {
                                group.pod()
                            };
                            eventually("the pod is stored", || cluster.try_create(&pod));
                        }
                    });
                }
            });
            registration.remove();
            let pods = cluster.pods(&group.namespace).list();
            assert_whole_slices(&pods, 3, hosts);
            for pod in &pods {
                let (own, text) = (ray::slot(pod).0, pod["spec"].to_string());
                assert_eq!(pod["metadata"]["labels"]["replicaIndex"], format!("tpu-{own}"));
                assert!(
                    (0..3).all(|other| other == own || !text.contains(&format!("tpu-{other}"))),
                    "{pod}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs SLICEGATE_PEER_GO_WEBHOOK"]
fn peer_patched_pods_equal_those_of_the_go_webhook() {
    let cluster = cluster();
    let role = pod_reader(cluster);
    let (go, ours) = (Server::go(&role), Server::ours(&role));
    let namespace = cluster.namespace("parity");
    let mut differences = Vec::new();
    let pods = ordinary_pods(&namespace);
    for (case, pod) in &pods {
        let (mut theirs, mut ours) = (go.mutate(pod), ours.mutate(pod));
        remove_known_differences(&mut theirs, &mut ours);
        let labels = ours["metadata"]["labels"].as_object_mut().unwrap();
        assert!(labels.remove("slicegate.io/host").is_some(), "{case}");
        if labels.contains_key("ray.io/replica-host-index") {
            // The Go webhook leaves it out here, though Ray's autoscaler reads it.
            assert_eq!(labels.remove("replicaIndex"), Some(json!("tpu-2")), "{case}");
        }
        if theirs != ours {
            differences.push(format!("{case}: {}", json_patch::diff(&theirs, &ours)));
        }
    }
    println!("compared {} pods", pods.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// What docs/migrating.md lists for every pod, besides the labels.
fn remove_known_differences(theirs: &mut Value, ours: &mut Value) {
    for container in ours["spec"]["containers"].as_array_mut().unwrap() {
        if let Some(Value::Array(env)) = container.get_mut("env") {
            let added = env.split_off(env.len() - 2);
            assert!(
                added
                    .iter()
                    .all(|variable| variable["name"].as_str().unwrap().starts_with("TORCH_TPU_"))
            );
        }
    }
    if let Some(annotations) = ours["metadata"].as_object_mut().unwrap().remove("annotations") {
        assert_eq!(Vec::from_iter(annotations.as_object().unwrap().keys()), ["slicegate.io/shape"]);
    }
    // The first term repels the cluster's own slices, and the rest other clusters.
    let apart = "/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";
    for terms in [theirs, ours].into_iter().filter_map(|pod| pod.pointer_mut(apart)) {
        terms.as_array_mut().unwrap().truncate(1);
    }
}

/// Pods that meet none of the Go webhook's known faults.
fn ordinary_pods(namespace: &str) -> Vec<(String, Value)> {
    // Accelerator, topology, hosts, TPU containers, chips in each.
    let machines = [
        ("tpu-v4-podslice", "2x2x1", 1, 1, "4"),
        ("tpu-v4-podslice", "2x2x4", 4, 1, "4"),
        ("tpu-v5-lite-podslice", "2x4", 1, 1, "8"),
        ("tpu-v5-lite-podslice", "16x16", 64, 1, "4"),
        ("tpu-v5p-slice", "4x4x4", 16, 1, "4"),
        ("tpu-v6e-slice", "1x1", 1, 1, "1"),
        ("tpu-v6e-slice", "4x4", 4, 1, "4"),
        ("tpu7x", "2x2x1", 1, 2, "2"),
        ("tpu7x", "2x2x4", 4, 1, "4"),
        ("tpu7x", "2x2x4", 4, 2, "2"),
    ];
    let environments = [
        json!(null),
        json!([{"name": "RAY_PORT", "value": "6379"}]),
        json!([{"name": "MEGASCALE_NUM_SLICES", "value": "3"}]),
        json!([{"name": "TPU_NAME", "value": "mine"}, {"name": "TPU_WORKER_ID", "value": "77"}]),
    ];
    let mut pods = Vec::new();
    for (accelerator, topology, hosts, containers, chips) in machines {
        let group = Group::new(namespace, hosts);
        // The Go webhook ignores the index label of a single-host pod.
        let indexed = (hosts > 1).then(|| ("indexed", group.indexed_pod(2, 3)));
        for (labels, base) in [("plain", group.pod())].into_iter().chain(indexed) {
            for env in &environments {
                let mut pod = base.clone();
                pod["spec"]["nodeSelector"] = json!({
                    "cloud.google.com/gke-tpu-accelerator": accelerator,
                    "cloud.google.com/gke-tpu-topology": topology,
                });
                let mut list = vec![json!({"name": "logs", "image": "logs"})];
                for index in 0..containers {
                    let chips = json!({"google.com/tpu": chips});
                    let mut container = json!({
                        "name": format!("worker-{index}"), "image": "ray",
                        "resources": {"limits": chips, "requests": chips},
                    });
                    if !env.is_null() {
                        container["env"] = env.clone();
                    }
                    list.insert(index, container);
                }
                pod["spec"]["containers"] = list.into();
                pods.push((format!("{accelerator} {topology} x{containers} {labels} {env}"), pod));
            }
        }
    }
    pods
}
