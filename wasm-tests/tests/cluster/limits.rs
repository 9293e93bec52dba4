//! tpu-limits behind a real API server, registered as the chart does it.

use serde_json::{Value, json};
use slicegate_harness::{Authority, Serve, render_chart};

use crate::support::cluster;

fn template(topology: &str, limits: Value) -> Value {
    json!({
        "metadata": {"labels": {"app": "a"}},
        "spec": {
            "nodeSelector": {
                "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice",
                "cloud.google.com/gke-tpu-topology": topology,
            },
            "containers": [{"name": "a", "image": "a", "resources": {"limits": limits}}],
        },
    })
}

#[test]
fn a_limit_is_not_evaded_by_an_update_the_scale_subresource_or_a_bare_pod() {
    let cluster = cluster();
    let [limited, free] = ["limited", "free"].map(|prefix| cluster.namespace(prefix));
    let (tpu, cpu) = (json!({"google.com/tpu": 4}), json!({"cpu": 1}));
    let workload = |kind: &str, name: &str, replicas: u32, limits: &Value| {
        json!({
            "apiVersion": "apps/v1", "kind": kind, "metadata": {"namespace": limited, "name": name},
            "spec": {
                "replicas": replicas,
                "selector": {"matchLabels": {"app": "a"}},
                "template": template("2x2", limits.clone()),
            },
        })
    };
    let pod = |namespace: &str, topology: &str, limits: &Value| {
        json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"namespace": namespace, "name": "bare", "ownerReferences": [
                {"apiVersion": "batch/v1", "kind": "Job", "name": "forged", "uid": "1", "controller": true},
            ]},
            "spec": template(topology, limits.clone())["spec"],
        })
    };
    cluster.create(&workload("Deployment", "older", 20, &tpu));

    let rules = json!([{"namespaces": [format!("{limited}*")], "maxChips": 32}]);
    let policy = json!({"enabled": true, "settings": {"rules": rules}, "timeoutSeconds": 30});
    let objects = render_chart(&free, &json!({"policies": {"tpu-limits": policy}}));
    let of_kind = |kind: &str| objects.iter().find(|object| object["kind"] == kind).unwrap();
    let server = Serve::builder()
        .config(of_kind("ConfigMap")["data"]["config.yaml"].as_str().unwrap())
        .kubeconfig(cluster.kubeconfig_with_rules(&of_kind("ClusterRole")["rules"]))
        .start();
    let mut configuration = of_kind("ValidatingWebhookConfiguration").clone();
    let webhooks = configuration["webhooks"].as_array_mut().unwrap();
    webhooks.retain(|webhook| webhook["name"] == "tpu-limits.slicegate.io");
    webhooks[0]["clientConfig"] = json!({"url": server.url("/validate/tpu-limits"), "caBundle": Authority::shared().bundle()});
    let registration = cluster.register_configuration(&configuration);

    let kubectl = |line: &str| {
        let output =
            cluster.kubectl().args(["-n", &limited]).args(line.split(' ')).output().unwrap();
        output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
    };
    let denies = |message: String, chips: &str| {
        assert!(message.contains(chips) && message.contains("rules[0] of tpu-limits"), "{message}");
    };
    denies(cluster.dry_run(&pod(&limited, "16x16", &tpu)).unwrap_err().message, "256 chips");
    cluster.dry_run(&pod(&free, "16x16", &tpu)).unwrap();
    // Namesakes, of which only the UID tells which one is scaled.
    cluster.create(&workload("Deployment", "twin", 1, &cpu));
    cluster.create(&workload("StatefulSet", "twin", 0, &tpu));
    kubectl("scale deployment/twin --replicas=100").unwrap();
    kubectl("scale statefulset/twin --replicas=8").unwrap();
    denies(kubectl("scale statefulset/twin --replicas=9").unwrap_err(), "36 chips");
    denies(
        kubectl(r#"patch statefulset/twin -p {"spec":{"replicas":10}}"#).unwrap_err(),
        "40 chips",
    );
    kubectl("label deployment/older a=b").unwrap();
    kubectl("scale deployment/older --replicas=15").unwrap();
    denies(kubectl("scale deployment/older --replicas=16").unwrap_err(), "64 chips");

    drop(server);
    let refusal = cluster.dry_run(&pod(&limited, "2x2", &tpu)).unwrap_err();
    assert!(refusal.message.contains("failed calling webhook"), "{refusal}");
    cluster.dry_run(&pod(&free, "2x2", &tpu)).unwrap();
    cluster.dry_run(&pod(&limited, "2x2", &cpu)).unwrap();
    cluster.dry_run(&workload("Deployment", "web", 3, &cpu)).unwrap();
    kubectl("scale deployment/older --replicas=0").unwrap();
    registration.remove();
}
