//! The files in `deploy/kubewarden`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Webhook, documents, render_chart, repository, upstream};
use slicegate_kit::object::items;

/// What a user applies for one policy. The ClusterAdmissionPolicy is last.
pub fn shipped(policy: &str) -> Vec<Value> {
    let text = fs::read_to_string(repository().join(format!("deploy/kubewarden/{policy}.yaml")));
    documents(&text.unwrap().replace("${REGISTRY}", "registry.example/ml"))
}

fn spec(policy: &str) -> Value {
    shipped(policy).pop().unwrap()["spec"].take()
}

/// The webhook that Kubewarden's controller would register for the policy.
pub fn webhook(policy: &str, url: &str) -> Webhook {
    let spec = spec(policy);
    let webhook = if spec["mutating"] == true { Webhook::mutating } else { Webhook::validating };
    ["rules", "objectSelector", "namespaceSelector", "matchConditions"]
        .into_iter()
        .fold(webhook(url), |webhook, field| webhook.set(field, spec[field].clone()))
}

/// Applies the policy's RBAC, and returns a kubeconfig of the account that it is for.
pub fn grant(cluster: &Cluster, policy: &str) -> PathBuf {
    let metadata = json!({"name": "policy-server", "namespace": "kubewarden"});
    cluster.apply(
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kubewarden"}}),
    );
    cluster.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
    for object in shipped(policy).split_last().unwrap().1 {
        cluster.apply(object);
    }
    cluster.kubeconfig_for_account("kubewarden", "policy-server")
}

#[test]
#[ignore = "needs Kubewarden's CRD in SLICEGATE_UPSTREAM"]
fn upstream_the_api_server_accepts_each_manifest() {
    let cluster = Cluster::shared();
    cluster.install_crd_file(upstream().join("kubewarden"));
    for policy in slicegate::builtin::all().iter().map(|builtin| builtin.name) {
        grant(cluster, policy);
        let mut manifest = shipped(policy).pop().unwrap();
        assert_eq!(cluster.apply(&manifest)["spec"]["mode"], "protect");

        // The CRD leaves selectors and CEL unchecked, and a webhook configuration does not.
        let unused = format!("https://127.0.0.1:{}", slicegate_harness::free_port());
        cluster.register(webhook(policy, &unused)).remove();

        manifest["spec"]["timeoutSeconds"] = json!(31);
        assert!(cluster.try_apply(&manifest).unwrap_err().message.contains("timeoutSeconds"));
    }
    // Kubewarden hangs on a list that RBAC refuses.
    cluster.wait_for_right("kubewarden", "policy-server", "watch", "", "pods");
}

#[test]
fn kubewarden_is_sent_the_same_objects_as_our_own_server() {
    for policy in slicegate::builtin::all().iter().map(|builtin| builtin.name) {
        let values =
            json!({"enabled": true, "settings": spec(policy)["settings"], "failClosedIf": ""});
        let chart = render_chart("slicegate", &json!({"policies": {policy: values}}));
        let mut webhooks =
            chart.iter().filter_map(|object| object["webhooks"].as_array()).flatten();
        let path = format!("/validate/{policy}");
        let ours = webhooks.find(|webhook| webhook["clientConfig"]["service"]["path"] == path);
        let (mut ours, theirs) =
            (ours.expect("the chart has a webhook for it").clone(), spec(policy));
        // Only the chart knows tpu-limits' settings, and adds a condition that follows from them.
        if let Some(conditions) = ours.get_mut("matchConditions").and_then(Value::as_array_mut) {
            conditions.retain(|condition| condition["name"] != "has-a-rule");
        }
        for field in ["objectSelector", "matchConditions", "failurePolicy"] {
            assert_eq!(theirs[field], ours[field], "{field} of {policy}");
        }
        // The chart adds its own namespace and the system's to what a policy excludes.
        let terms = |spec: &Value| items(&spec["namespaceSelector"]["matchExpressions"]).to_vec();
        let mut expected = terms(&ours);
        expected.retain(|term| term["key"] != "kubernetes.io/metadata.name");
        assert_eq!(terms(&theirs), expected, "namespaceSelector of {policy}");
    }
}

#[test]
fn no_module_holds_a_path_of_the_build_machine() {
    let checkout = format!("{}/", repository().display());
    for builtin in slicegate::builtin::all() {
        let text = String::from_utf8_lossy(builtin.wasm);
        assert!(text.contains("/crates/serde_json-"), "paths are in {} to be found", builtin.name);
        for path in [&checkout, ".cargo/", ".rustup/", "registry/src/"] {
            assert!(!text.contains(path), "{} holds {path}", builtin.name);
        }
    }
}

#[test]
fn the_audit_may_list_what_an_audited_policy_checks() {
    let cluster = Cluster::shared();
    let names = slicegate::builtin::all().iter().map(|builtin| builtin.name);
    let audited: Vec<_> = names.filter(|policy| spec(policy)["backgroundAudit"] == true).collect();
    assert!(audited.contains(&"ray-topology"));
    for policy in audited {
        grant(cluster, policy);
        for rule in items(&spec(policy)["rules"]) {
            let texts = |key: &str| items(&rule[key]).iter().filter_map(Value::as_str);
            for resource in texts("resources").filter(|resource| !resource.contains('/')) {
                for group in texts("apiGroups") {
                    cluster.wait_for_right("kubewarden", "audit-scanner", "list", group, resource);
                }
            }
        }
    }
    for (verb, group, resource) in [("list", "", "secrets"), ("delete", "ray.io", "rayclusters")] {
        assert!(!cluster.allows("kubewarden", "audit-scanner", verb, group, resource));
    }
}
