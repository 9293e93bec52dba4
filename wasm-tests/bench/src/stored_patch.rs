//! A module that decides nothing, and answers every pod with one patch of tpu-pod's. Its time is
//! what the API server needs to apply such a patch, whoever sends it.

use std::path::PathBuf;

use serde_json::{Value, json};
use slicegate_harness::{Scratch, Serve, patch_in, run};

use crate::workload::{Pods, workers};

/// Writes the module for slices of `hosts` hosts.
pub fn module(files: &Scratch, hosts: usize) -> PathBuf {
    let mut pod = workers(hosts, 1, Pods::Indexed).remove(0);
    pod["metadata"]["name"] = "worker".into();
    let pod = files.write("pod.json", pod.to_string());
    let review = run(Serve::command().args(["run", "-o", "review"]).arg(pod));
    let review: Value = serde_json::from_str(&review).expect("JSON");
    let patch = patch_in(&review["response"]).expect("a patch");
    // One reply does for both operations: the check of the settings, and the review.
    let reply = json!({"valid": true, "accepted": true, "patch": patch}).to_string();
    let rule = json!({
        "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"],
    });
    let metadata = json!({"mutating": true, "rules": [rule]}).to_string();
    let module = format!(
        r#"(module
          (import "wapc" "__guest_response" (func $respond (param i32 i32)))
          (@custom "io.kubewarden.metadata" {metadata:?})
          (memory (export "memory") 1)
          (data (i32.const 0) {reply:?})
          (func (export "slicegate_v1"))
          (func (export "__guest_call") (param i32 i32) (result i32)
            (call $respond (i32.const 0) (i32.const {}))
            (i32.const 1)))"#,
        reply.len()
    );
    files.write("stored.wasm", wat::parse_str(module).expect("valid WAT"))
}
