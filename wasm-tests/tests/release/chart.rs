//! Stored chart values give the same objects.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use slicegate_harness::{documents, render_chart};

use crate::record::{assert_as_recorded, read_given};

/// The objects by kind and name, without what follows the version or is made anew each time.
fn installed(values: &Value) -> Value {
    let entry = |mut object: Value| {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        match kind.as_str() {
            "Role" | "ClusterRole" => object["rules"] = rights(&object["rules"]),
            "ConfigMap" => {
                let config = documents(&text(&object["data"]["config.yaml"])).remove(0);
                object["data"]["config.yaml"] = config;
            }
            "PrometheusRule" => {
                let groups = object["spec"]["groups"].as_array().unwrap().iter();
                let rules = groups.flat_map(|group| group["rules"].as_array().unwrap());
                object["spec"] = rules.map(|rule| (text(&rule["alert"]), true)).collect();
            }
            "CustomResourceDefinition" => object["spec"] = object["spec"]["names"].take(),
            _ => {}
        }
        forget(&mut object);
        (format!("{kind} {name}"), object)
    };
    render_chart("tpu-system", values).into_iter().map(entry).collect()
}

fn forget(value: &mut Value) {
    const KEYS: [&str; 8] = [
        "app.kubernetes.io/version",
        "helm.sh/chart",
        "checksum/config",
        "caBundle",
        "ca.crt",
        "tls.crt",
        "tls.key",
        // A match condition may be widened.
        "expression",
    ];
    match value {
        Value::Object(map) => {
            map.retain(|key, _| !KEYS.contains(&key.as_str()));
            map.values_mut().for_each(forget);
        }
        Value::Array(items) => items.iter_mut().for_each(forget),
        _ => {}
    }
}

/// What a role allows, however its rules are grouped.
fn rights(rules: &Value) -> Value {
    let mut rights = BTreeSet::new();
    for rule in rules.as_array().unwrap() {
        let list = |key: &str| -> Vec<String> {
            serde_json::from_value(rule[key].clone()).unwrap_or(vec!["*".into()])
        };
        for group in list("apiGroups") {
            for resource in list("resources") {
                for name in list("resourceNames") {
                    let right = |verb: &String| format!("{verb} {group}/{resource}/{name}");
                    rights.extend(list("verbs").iter().map(right));
                }
            }
        }
    }
    json!(rights)
}

#[test]
fn the_defaults_install_the_same() {
    assert_as_recorded("chart-defaults", &installed(&json!({"image": {"tag": "stored"}})));
}

#[test]
fn stored_values_install_the_same() {
    let values = documents(&read_given("values.yaml")).remove(0);
    assert_as_recorded("chart-values", &installed(&values));
}

#[test]
fn limits_and_a_network_policy_install_the_same() {
    let all = installed(&documents(&read_given("guarded-values.yaml")).remove(0));
    let names = ["ConfigMap slicegate-webhook", "NetworkPolicy slicegate-webhook"];
    let mut kept: Value = names.iter().map(|name| (*name, all[name].clone())).collect();
    assert!(names.iter().all(|name| all[name].is_object()), "{all}");
    let webhooks = all["ValidatingWebhookConfiguration slicegate-webhook"]["webhooks"].as_array();
    let route = |webhook: &Value| webhook["clientConfig"]["service"]["path"].clone();
    kept["routes"] = webhooks.unwrap().iter().map(route).collect();
    assert_as_recorded("chart-guarded", &kept);
}

/// Many keep a whole copy of the chart's `values.yaml`.
#[test]
fn a_copy_of_the_old_defaults_installs_the_same() {
    let mut values = documents(&read_given("default-values.yaml")).remove(0);
    values["image"]["tag"] = "stored".into();
    assert_as_recorded("chart-defaults", &installed(&values));
}
