use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use slicegate_harness::{Authority, Cluster, Scratch, free_port, render_chart};

use crate::fixture::{brief, pods};
use crate::live::{doctor, mend, planted};
use crate::support::{piped, stream};

fn expired() -> String {
    Authority::shared().issue_until(2020).certificate
}

#[test]
fn a_registration_that_misses_the_pods_or_has_expired_is_found_and_mended() {
    let (cluster, files, namespace) = (Cluster::shared(), Scratch::new(), planted(&[], |_| {}));
    files.write("ca.crt", Authority::shared().pem());
    let url = format!("https://127.0.0.1:{}", free_port());
    let client = |bundle: String| json!({"url": url, "caBundle": BASE64_STANDARD.encode(bundle)});
    let rule = |operation| json!([{"operations": [operation], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}]);
    let nobody = json!({"matchLabels": {"tpu": "enabled"}});
    for (index, (field, value, expected)) in [
        ("clientConfig", client(expired() + &Authority::shared().pem()), None),
        ("rules", rule("UPDATE"), Some(("webhook-misses-pods", "by its rules"))),
        ("objectSelector", nobody.clone(), Some(("webhook-misses-pods", "by its objectSelector"))),
        ("namespaceSelector", nobody, Some(("webhook-misses-pods", "by its namespaceSelector"))),
        ("clientConfig", client(expired()), Some(("webhook-ca-expired", "expired at 2020-01-01"))),
        ("clientConfig", client("text".into()), Some(("webhook-ca-invalid", "no certificate"))),
    ]
    .into_iter()
    .enumerate()
    {
        // The other tests share the cluster: doctor does not know this name, and it is never called.
        let name = format!("custom-{index}");
        let mut webhook = json!({
            "name": "pods.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "matchConditions": [{"name": "never", "expression": "false"}],
            "clientConfig": client(Authority::shared().pem()), "rules": rule("CREATE"),
        });
        webhook[field] = value;
        cluster.create(&json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": name}, "webhooks": [webhook],
        }));
        let examine = || doctor(cluster.kubeconfig(), &namespace, &["--webhook", &name]);
        if let Some((check, text)) = expected {
            let findings = examine().exits(1).prints(text).entries();
            assert_eq!(brief(&findings), [format!("{check}: w0 w1 w2 w3 w4 w5 w6 w7")]);
            mend(&findings[0], files.path());
        }
        examine().exits(0);
    }
}

/// As it is once the server has given the registrations its authority.
fn installed_chart(values: &Value) -> Vec<Value> {
    let mut chart = render_chart("slicegate-system", values);
    let webhooks =
        chart.iter_mut().filter_map(|it| it.get_mut("webhooks")?.as_array_mut()).flatten();
    webhooks.for_each(|it| it["clientConfig"]["caBundle"] = Authority::shared().bundle().into());
    chart
}

#[test]
fn the_charts_registration_is_recognised_and_misses_only_what_it_excludes() {
    let chart = installed_chart(&json!({}));
    let findings = |namespace| {
        let dump = stream(
            chart.iter().filter(|each| each["kind"] != "Service").chain(&pods(namespace, &[])),
        );
        let output = piped(dump, &["doctor", "-o", "json"]);
        assert!(!output.stderr.contains("recognised"), "{}", output.stderr);
        output.entries()
    };
    assert_eq!(findings("ml"), [Value::Null; 0]);
    let message = findings("kube-system")[0]["message"].to_string();
    assert!(
        message.contains("tpu-pod.slicegate.io") && message.contains("misses 8 pods"),
        "{message}"
    );
}

#[test]
fn the_go_webhooks_registration_is_recognised_by_its_name() {
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {
            "name": "kuberay-tpu-validating-webhook-cfg",
            "annotations": {"cert-manager.io/inject-ca-from": "ray-system/certs"},
        },
        "webhooks": [{"name": "a.b.c", "clientConfig": {"caBundle": BASE64_STANDARD.encode(expired())}}],
    });
    piped(configuration.to_string(), &["doctor"])
        .exits(1)
        .prints("cmctl renew --namespace=ray-system -- certs");
}

#[test]
fn a_patch_lets_in_one_namespace_and_keeps_the_other_exemptions() {
    let (cluster, files, namespace) = (Cluster::shared(), Scratch::new(), planted(&[], |_| {}));
    let others = |names: &[&str]| json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": names}]});
    let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]});
    cluster.create(&json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": "exempting"},
        "webhooks": [{
            "name": "pods.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "matchConditions": [{"name": "never", "expression": "false"}],
            "clientConfig": {"url": format!("https://127.0.0.1:{}", free_port())},
            "rules": [rule], "namespaceSelector": others(&["team-a", &namespace, "team-b"]),
        }],
    }));
    let examine = || doctor(cluster.kubeconfig(), &namespace, &["--webhook", "exempting"]);
    mend(&examine().exits(1).entries()[0], files.path());
    examine().exits(0);
    let configurations =
        cluster.objects("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "");
    assert_eq!(
        configurations.get("exempting").unwrap()["webhooks"][0]["namespaceSelector"],
        others(&["team-a", "team-b"])
    );
}

#[test]
fn for_the_charts_registration_the_value_to_change_is_given_and_mends_it() {
    let findings = |values: Value| {
        let chart = installed_chart(&values);
        let dump = stream(
            chart.iter().filter(|each| each["kind"] != "Service").chain(&pods("kube-system", &[])),
        );
        piped(dump, &["doctor", "-o", "json"]).entries()
    };
    let finding = findings(json!({})).remove(0);
    assert_eq!(finding["command"], "");
    let (_, value) = finding["fix"]
        .as_str()
        .unwrap()
        .split_once("policies.tpu-pod.namespaceSelector to ")
        .unwrap();
    let value: Value = serde_json::from_str(value.strip_suffix(" and upgrade.").unwrap()).unwrap();
    assert!(value.to_string().contains("kube-node-lease"));
    assert_eq!(
        findings(json!({"policies": {"tpu-pod": {"namespaceSelector": value}}})),
        [Value::Null; 0]
    );
}
