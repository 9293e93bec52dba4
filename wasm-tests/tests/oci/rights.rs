//! A tag gives no rights.

use serde_json::json;
use slicegate_harness::ray::Group;
use slicegate_harness::{Serve, denial};

use crate::registry::Registry;
use crate::user::User;

#[test]
fn a_module_by_tag_is_refused_until_the_lines_of_the_error_are_added() {
    let (registry, user) = (Registry::open(), User::new());
    let tag = registry.uri("limits:v1");
    let digest = user.push("tpu-limits", &tag);
    user.home.write("pod.json", Group::new("ml", 4).pod().to_string());
    let run = ["run", "--config", "config.yaml", "--plain-http", "pod.json"];
    let entry = |module: &str| {
        format!("policies:\n  - name: a\n    module: {module}\n    settings: {{rules: []}}")
    };

    user.home.write("config.yaml", entry(&tag));
    let said = user.fail(&run, "policy a is pulled by a tag, which gives it no rights");
    let (_, lines) = said.split_once("in its entry of the config:").unwrap();
    let lines: String = lines
        .lines()
        .flat_map(|line| {
            ["\n    ", line.trim().trim_start_matches(['|', '=']).trim_start_matches(" note: ")]
        })
        .collect();
    assert!(
        lines.contains(r#""kind":"Deployment""#) && lines.contains("kubernetes/can_i"),
        "{lines}"
    );
    for config in [entry(&tag) + &lines, entry(&digest)] {
        user.home.write("config.yaml", config);
        user.succeed(&run);
    }
}

#[test]
fn a_pushed_tag_cannot_widen_what_the_server_reads() {
    let (registry, user) = (Registry::open(), User::new());
    let tag = registry.uri("policy:v1");
    user.push("tpu-pod", &tag);
    let builder = |entry| {
        let builder = Serve::builder().arg("--plain-http").config(json!({"policies": [entry]}));
        builder.env("XDG_CACHE_HOME", user.home.path().to_str().unwrap())
    };
    let refused = builder(json!({"name": "a", "module": tag})).spawn();
    slicegate_harness::eventually("it says why it ends", || {
        refused.process.log().contains("gives it no rights")
    });

    let serve = builder(json!({"name": "a", "module": tag, "contextAwareResources": []})).start();
    let answer = serve.admit("/mutate", &Group::new("ml", 4).pod());
    assert!(
        denial(&answer).contains("has not been granted access to Kubernetes v1/Pod"),
        "{answer}"
    );
}
