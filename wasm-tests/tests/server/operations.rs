//! Metrics, logs and the example alerts.

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    Cluster, Faults, Proxy, Serve, creation_review, documents, in_time, patched, repository,
};

use crate::support::*;

#[test]
fn metrics_count_what_happened_and_the_alerts_name_real_ones() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).start();
    proxy.inject(Faults { watches_paused: true, ..Faults::default() });

    // The cache stays empty, so for the second and third pod it proposes a slot that is held.
    let pod = Group::new(&cluster.namespace("metrics"), 4).pod();
    for host in 0..3 {
        let stored = cluster.create(&patched(&pod, &serve.admit("/mutate", &pod)));
        assert_eq!(ray::slot(&stored), (0, host));
    }
    serve.admit("/validate", &bad_ray_cluster());
    serve.admit("/validate", &Group::new("default", 4).resource("RayJob", 1));
    serve.http.post_json(&serve.url("/mutate"), &json!({})).unwrap();

    let metric = |name: &str, labels: &[_]| serve.metric(&format!("slicegate_{name}"), labels);
    let decisions =
        |policy, decision| metric("decisions_total", &[("policy", policy), ("decision", decision)]);
    assert_eq!(decisions("tpu-pod", "mutated"), 3.0);
    assert_eq!(
        [decisions("ray-topology", "denied"), decisions("ray-topology", "allowed")],
        [1.0; 2]
    );
    let tpu_pod = [("policy", "tpu-pod")];
    assert_eq!(metric("evaluation_seconds_count", &tpu_pod), metric("decisions_total", &tpu_pod));
    assert!(metric("evaluation_seconds_sum", &tpu_pod) > 0.0);
    assert_eq!(metric("policy_events_total", &[("event", "slots_found_taken")]), 2.0);
    for operation in ["list", "list_uncached"] {
        let labels = [("operation", operation), ("kind", "Pod"), ("result", "ok")];
        assert!(metric("context_calls_total", &labels) >= 3.0, "{operation}");
    }
    assert_eq!(metric("refused_requests_total", &[("reason", "bad_review")]), 1.0);

    let file = repository().join("deploy/helm/slicegate/alerts.yaml");
    let alerts = documents(&std::fs::read_to_string(file).unwrap());
    let guide = std::fs::read_to_string(repository().join("docs/troubleshooting.md")).unwrap();
    let exposed = serve.metrics();
    for rule in alerts[0]["groups"][0]["rules"].as_array().unwrap() {
        assert_contains(&guide, rule["alert"].as_str().unwrap());
        let words =
            rule["expr"].as_str().unwrap().split(|c: char| !c.is_alphanumeric() && c != '_');
        for name in words.filter(|word| word.starts_with("slicegate_")) {
            assert!(
                exposed.lines().any(|line| line.split(['{', ' ']).next() == Some(name)),
                "{name}"
            );
        }
    }
}

#[test]
fn a_denied_pod_with_no_name_is_logged_by_its_prefix() {
    let serve = Serve::builder().start();
    let mut pod = worker();
    pod["metadata"]["generateName"] = "train-tpu-worker-".into();
    pod["spec"]["nodeSelector"] = json!({});
    serve.review("/mutate", &creation_review(&pod));
    let line: Value = serde_json::from_str(&serve.process.wait_for_log("decided")).unwrap();
    assert_eq!(line["generate_name"], "train-tpu-worker-");
}

#[test]
fn logs_are_json_with_the_uid_and_without_env_values() {
    const SECRET: &str = "hunter2";
    let serve = Serve::builder().arg("--v=9").start();
    let mut pod = worker();
    let names =
        ["TOKEN", "TPU_WORKER_ID", "TPU_NAME", "TPU_WORKER_HOSTNAMES", "MEGASCALE_NUM_SLICES"];
    let env: Value = names.iter().map(|name| json!({"name": name, "value": SECRET})).collect();
    pod["spec"]["containers"][0]["env"] = env.clone();
    let mut denied = pod.clone();
    denied["spec"]["nodeSelector"] = json!({});
    let mut misshapen = pod.clone();
    misshapen["spec"]["containers"][0]["env"] = json!({"TOKEN": SECRET});
    let mut ray_cluster = bad_ray_cluster();
    ray_cluster["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"][0]["env"] = env;
    serve.http.post_json(&serve.url("/mutate"), &json!({"request": SECRET})).unwrap();

    let cases = [
        ("tpu-pod", pod, "mutated"),
        ("tpu-pod", denied, "denied"),
        ("tpu-pod", misshapen, "denied"),
        ("ray-topology", ray_cluster, "denied"),
    ];
    for (policy, object, decision) in cases {
        let response = in_time(|| {
            let mut review = creation_review(&object);
            review["request"]["name"] = "two\nlines\"".into();
            serve.review(&format!("/validate/{policy}"), &review)
        });
        let line = serve.process.wait_for_log(response["uid"].as_str().unwrap());
        let line: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(
            [&line["policy"], &line["decision"], &line["name"]],
            [policy, decision, "two\nlines\""]
        );
    }
    for line in serve.process.log_lines() {
        assert!(serde_json::from_str::<Value>(&line).unwrap()["level"].is_string(), "{line}");
        assert!(!line.contains(SECRET), "{line}");
    }
}
