//! The harness itself: other tests trust these behaviours.

use std::process::Command;

use serde_json::json;
use slicegate_harness::{Cluster, Process, Signal, Webhook, block_on, eventually, free_port, run};

#[test]
fn a_process_is_logged_measured_and_signalled() {
    let process = Process::spawn(Command::new("sh").args(["-c", "echo hello >&2; exec sleep 600"]));
    assert_eq!(process.wait_for_log("hel"), "hello");
    // It has none for a moment, as it turns into `sleep`.
    process.wait_until("it has memory", || process.rss() > 0);
    process.signal(Signal::STOP);
    if let Ok(status) = std::fs::read_to_string(format!("/proc/{}/status", process.id())) {
        assert!(status.contains("(stopped)"), "{status}");
    }
    process.signal(Signal::CONT);
    process.signal(Signal::TERM);
    assert!(!process.wait().success());
}

#[test]
fn a_cluster_schedules_authorises_and_calls_webhooks() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("harness");
    let version = block_on({
        let client = cluster.client();
        async move { client.apiserver_version().await }
    });
    assert_eq!(version.unwrap().major, "1");

    cluster.install_minimal_crd("example.x-k8s.io/v1", "Thing");
    cluster.apply(&json!({
        "apiVersion": "example.x-k8s.io/v1", "kind": "Thing", "metadata": {"name": "a"}, "size": 3,
    }));
    assert_eq!(cluster.objects("example.x-k8s.io/v1", "Thing", "").list()[0]["size"], 3);

    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]);
    let reader = cluster.kubeconfig_with_rules(&rules);
    run(cluster.kubectl().env("KUBECONFIG", &reader).args(["get", "pods"]));
    let secrets = cluster.kubectl().env("KUBECONFIG", &reader).args(["get", "secrets"]).output();
    assert!(String::from_utf8_lossy(&secrets.unwrap().stderr).contains("cannot list"));

    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": "p"},
        "spec": {"containers": [{"name": "c", "image": "c"}]},
    });
    let nobody = Webhook::mutating(&format!("https://127.0.0.1:{}", free_port()));
    let hook = cluster.register(nobody.rule(&["CREATE"], "", &["pods"]).namespace(&namespace));
    assert!(cluster.try_create(&pod).unwrap_err().message.contains("failed calling webhook"));
    hook.remove();
    cluster.create(&pod);

    let _scheduler = cluster.start_scheduler();
    cluster.add_node("node", &json!({}), &json!({}));
    let pods = cluster.pods(&namespace);
    eventually("the pod is bound", || pods.get("p").unwrap()["spec"]["nodeName"] == "node");
}
