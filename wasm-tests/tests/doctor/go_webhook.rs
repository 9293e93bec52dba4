//! On pods that the real Go webhook admitted.

use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::ray::Group;
use slicegate_harness::{Authority, Cluster, Http, Process, Scratch, Webhook, free_port, peer};

use crate::fixture::surroundings;
use crate::live::doctor;

#[test]
#[ignore = "needs SLICEGATE_PEER_GO_WEBHOOK"]
fn peer_the_go_webhooks_slices_are_healthy_until_its_service_name_is_cut() {
    // A cluster of its own: every other test would see this registration.
    let (cluster, files) = (Cluster::start(), Scratch::new());
    let (certificate, key) = Authority::shared().issue().write(&files);
    let address = format!("127.0.0.1:{}", free_port());
    let mut command = Command::new(peer("GO_WEBHOOK"));
    command.args(["--bind-address", &address, "--kube-config-path"]).arg(cluster.kubeconfig());
    command.arg("--tls-cert-file").arg(certificate).arg("--tls-private-key-file").arg(key);
    let (webhook, http) = (Process::spawn(&mut command), Http::new());
    webhook.wait_until("it is ready", || http.probe(&format!("https://{address}/")));
    let url = format!("https://{address}/mutate");
    cluster.register(Webhook::mutating(&url).rule(&["CREATE"], "", &["pods"]));

    let examine = |name: &str| {
        let group = Group::new(&cluster.namespace("go"), 4);
        let mut service = surroundings(&group.namespace).pop().unwrap();
        service["metadata"]["name"] = format!("{name}-headless").into();
        service["spec"]["selector"] = json!({"ray.io/cluster": name});
        cluster.create(&service);
        for index in 0..8 {
            let mut pod = group.indexed_pod(index / 4, index % 4);
            pod["metadata"]["labels"]["ray.io/cluster"] = name.into();
            cluster.create(&pod);
        }
        doctor(cluster.kubeconfig(), &group.namespace, &[])
    };
    assert_eq!(examine("ray").exits(0).entries(), [Value::Null; 0]);
    let findings = examine(&"r".repeat(45)).exits(1).entries();
    let found: Vec<_> = findings.iter().map(|each| [&each["check"], &each["slice"]]).collect();
    assert_eq!(found, [["no-matching-service", "tpu-0"], ["no-matching-service", "tpu-1"]]);
}
