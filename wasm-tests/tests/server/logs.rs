//! What a decision's log line and metrics tell.

use serde_json::{Value, json};
use slicegate_harness::{Scratch, Serve, creation_review, in_time};

use crate::support::*;

/// The line of the review's decision.
fn logged(serve: &Serve, path: &str, object: &Value, user: &str) -> String {
    let response = in_time(|| {
        let mut review = creation_review(object);
        review["request"]["userInfo"]["username"] = user.into();
        serve.review(path, &review)
    });
    serve.process.wait_for_log(response["uid"].as_str().unwrap())
}

/// A module that gives `reply` to every call.
fn replying(files: &Scratch, reply: &Value, capabilities: &[&str]) -> Value {
    let metadata =
        json!({"rules": [], "mutating": false, "hostCapabilities": capabilities}).to_string();
    let reply = reply.to_string();
    let module = format!(
        r#"(module
          (import "wapc" "__guest_response" (func $respond (param i32 i32)))
          (@custom "io.kubewarden.metadata" {metadata:?})
          (memory (export "memory") 1)
          (data (i32.const 0) {reply:?})
          (func (export "__guest_call") (param i32 i32) (result i32)
            (call $respond (i32.const 0) (i32.const {}))
            (i32.const 1)))"#,
        reply.len()
    );
    json!(files.write("fixed.wasm", wat::parse_str(module).unwrap()))
}

#[test]
fn without_a_config_it_loads_the_three_policies_of_the_older_webhooks() {
    let line: Value = shared().process.wait_for_log("the policies are loaded").parse().unwrap();
    assert_eq!(line["policies"], "tpu-pod,job-key,ray-topology");
}

#[test]
fn a_line_names_the_user_the_workload_and_the_slot() {
    let line =
        logged(shared(), "/validate/tpu-pod", &worker(), "system:serviceaccount:ray:operator");
    let line: Value = line.parse().unwrap();
    assert_eq!(
        ["user", "workload", "slice", "host"].map(|key| &line[key]),
        ["system:serviceaccount:ray:operator", "RayCluster/ray", "tpu-1", "2"]
    );
    let line: Value = logged(shared(), "/validate", &bad_ray_cluster(), "ada").parse().unwrap();
    assert_eq!(["workload", "codes"].map(|key| &line[key]), ["RayCluster/ray", "host-count"]);
}

#[test]
fn a_line_is_bounded_and_inert_whatever_the_user_is_called() {
    let user = "\u{9b}2J\u{202e}".repeat(100_000);
    let line = logged(shared(), "/validate/tpu-pod", &worker(), &user);
    assert!(line.len() <= 16_000 && line.is_ascii(), "{line:.300}");
    let line: Value = line.parse().unwrap();
    assert!(user.starts_with(line["user"].as_str().unwrap().strip_suffix(" [cut]").unwrap()));
    assert_eq!(line["host"], "2");
}

#[test]
fn warnings_are_logged_and_counted_by_code_but_not_with_env_values() {
    let finding = |severity, path, problem, code: Option<&str>| json!({"severity": severity, "path": path, "problem": problem, "code": code});
    let findings = [
        finding("warning", "/spec/hostname", "It is replaced.", Some("replaced")),
        finding("warning", "/spec/containers/0/env/1", "It is hunter2.", None),
        finding("note", "", "Nothing to see.", Some("skipped")),
    ];
    let files = Scratch::new();
    let module =
        replying(&files, &json!({"valid": true, "accepted": true, "findings": findings}), &[]);
    let config = json!({"policies": [{"name": "a", "module": module, "mode": "monitor"}]});
    let serve = Serve::builder().config(config).start();
    let line: Value = logged(&serve, "/validate/a", &worker(), "ada").parse().unwrap();
    assert_eq!(line["codes"], "replaced");
    assert_eq!(
        line["warnings"],
        "It is replaced.\nspec.containers[0].env[1] has a warning, whose text may quote a secret."
    );
    let counted = |code| {
        let labels =
            [("policy", "a"), ("mode", "monitor"), ("severity", "warning"), ("code", code)];
        serve.metric("slicegate_findings_total", &labels)
    };
    assert_eq!(["replaced", "none", "skipped"].map(counted), [1.0, 1.0, 0.0]);
}

#[test]
fn a_module_that_declares_a_callback_we_lack_gets_a_warning_at_load() {
    let files = Scratch::new();
    let declared = ["kubernetes/*", "oci/v2/verify", "cache/get", "time/*"];
    let module = replying(&files, &json!({"valid": true, "accepted": true}), &declared);
    let expected =
        r#"declares the host callbacks ["cache/get", "time/*"], which slicegate does not"#;

    let serve =
        Serve::builder().config(json!({"policies": [{"name": "a", "module": module}]})).start();
    let line: Value = serve.process.wait_for_log("host callbacks").parse().unwrap();
    assert_eq!(line["level"], "WARN");
    assert_contains(line["message"].as_str().unwrap(), &format!("policy a {expected}"));
    assert!(!shared().process.log().contains("host callbacks"));

    let mut run = Serve::command();
    run.args(["run", "--policy", module.as_str().unwrap()])
        .arg(files.write("pod.json", worker().to_string()));
    let stderr = String::from_utf8(run.output().unwrap().stderr).unwrap();
    assert_contains(&stderr, &format!("warning: policy fixed {expected}"));
}
