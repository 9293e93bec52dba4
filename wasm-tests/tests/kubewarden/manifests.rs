//! The files in `deploy/kubewarden`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use slicegate::engine::sections;
use slicegate_harness::{
    Cluster, Scratch, Serve, Webhook, documents, render_chart, repository, run, upstream,
};
use slicegate_kit::object::items;

/// What a user applies for one policy. The ClusterAdmissionPolicy is last.
pub fn shipped(policy: &str) -> Vec<Value> {
    shipped_from(policy, "registry.example/ml")
}

pub fn shipped_from(policy: &str, registry: &str) -> Vec<Value> {
    let text = fs::read_to_string(repository().join(format!("deploy/kubewarden/{policy}.yaml")));
    documents(&text.unwrap().replace("${REGISTRY}", registry))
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
    for object in shipped(policy).iter().filter(|object| object["spec"].is_null()) {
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
        for each in shipped(policy).iter().filter(|object| object["spec"].is_object()) {
            let mode = if each["metadata"]["name"] == "slicegate-workload-topology" {
                "monitor"
            } else {
                "protect"
            };
            assert_eq!(cluster.apply(each)["spec"]["mode"], mode);
        }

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
        // For the same reason, only the chart can have it fail closed.
        if policy == "tpu-limits" {
            ours["failurePolicy"] = "Ignore".into();
        }
        for field in ["objectSelector", "namespaceSelector", "matchConditions", "failurePolicy"] {
            assert_eq!(theirs[field], ours[field], "{field} of {policy}");
        }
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

/// Each group, version and resource of the rules that the scanner does not pass over.
fn named_for_the_audit(spec: &Value) -> Vec<(&str, &str, &str)> {
    let mut named = Vec::new();
    for rule in items(&spec["rules"]).iter().filter(|rule| !rule.to_string().contains('*')) {
        let texts = |key: &'static str| items(&rule[key]).iter().filter_map(Value::as_str);
        for group in texts("apiGroups").filter(|_| texts("operations").any(|it| it == "CREATE")) {
            for version in texts("apiVersions") {
                named.extend(texts("resources").map(|resource| (group, version, resource)));
            }
        }
    }
    named
}

#[test]
fn inspect_prints_the_shipped_manifests_and_names_any_other_module_safely() {
    let inspect = |module: &str| {
        documents(
            &run(Serve::command().args(["inspect", module, "-o", "kubewarden"]))
                .replace("${REGISTRY}", "registry.example/ml"),
        )
    };
    for policy in slicegate::builtin::all().iter().map(|builtin| builtin.name) {
        assert_eq!(inspect(policy), shipped(policy), "{policy}");
    }
    let metadata = json!({
        "rules": [{
            "apiGroups": ["a.example"], "apiVersions": ["v1"], "resources": ["things"],
            "operations": ["CREATE"],
        }],
        "mutating": false, "hostCapabilities": null,
        "contextAwareResources": [{"apiVersion": "v1", "kind": "Namespace"}],
        "annotations": {"io.kubewarden.policy.title": "Cluster: admin\n"},
    });
    let (mut wasm, files) = (wat::parse_str("(module)").unwrap(), Scratch::new());
    sections::append(&mut wasm, sections::METADATA, metadata.to_string().as_bytes());
    let printed = inspect(files.write("other.wasm", wasm).to_str().unwrap());
    assert_eq!(printed[0]["metadata"]["name"], "slicegate-cluster-admin");
    assert_eq!(printed[0]["rules"][0]["resources"], json!(["namespaces"]));
    assert_eq!(printed.last().unwrap()["spec"]["rules"], metadata["rules"]);
}

#[test]
fn the_audit_may_list_what_it_checks_and_needs_no_crd_but_for_its_own_policy() {
    let cluster = Cluster::shared();
    let names = slicegate::builtin::all().iter().map(|builtin| builtin.name);
    let mut audited = Vec::new();
    for policy in names {
        let documents = shipped(policy);
        for manifest in documents.iter().filter(|object| object["spec"]["backgroundAudit"] == true)
        {
            grant(cluster, policy);
            let about = &manifest["metadata"]["annotations"];
            assert!(
                ["severity", "category"]
                    .iter()
                    .all(|key| about[format!("io.kubewarden.policy.{key}")].is_string())
            );
            let named = named_for_the_audit(&manifest["spec"]);
            for (group, _, resource) in &named {
                cluster.wait_for_right("kubewarden", "audit-scanner", "list", group, resource);
                audited.push(format!("{policy} {resource}"));
            }
            // The scanner drops a policy that names anything which is not served.
            let is_served = |(group, version, resource): &(&str, &str, &str)| {
                let base = if group.is_empty() { "/api".into() } else { format!("/apis/{group}") };
                !group.contains('.')
                    && cluster
                        .request("GET", &format!("{base}/{version}/{resource}"), &Value::Null)
                        .is_ok()
            };
            assert!(named.len() == 1 || named.iter().all(is_served), "{policy}: {named:?}");
        }
    }
    for pair in [
        "ray-topology rayclusters",
        "workload-topology jobsets",
        "workload-topology jobs",
        "tpu-limits rayclusters",
    ] {
        assert!(audited.contains(&pair.into()), "{pair}");
    }
    for (verb, group, resource) in [("list", "", "secrets"), ("delete", "ray.io", "rayclusters")] {
        assert!(!cluster.allows("kubewarden", "audit-scanner", verb, group, resource));
    }
}
