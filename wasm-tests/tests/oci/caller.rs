//! A module that makes one host call, and fails with the reply or the error as its message.

use serde_json::{Value, json};

use crate::user::User;

/// `capability` is `NAMESPACE/OPERATION`, and `declared` is what the module's metadata lists.
pub fn caller(capability: &str, payload: &Value, declared: &[&str]) -> Vec<u8> {
    let ((namespace, operation), payload) =
        (capability.split_once('/').unwrap(), payload.to_string());
    let [namespace_length, operation_length, length] =
        [namespace, operation, &payload].map(str::len);
    let module = wat::parse_str(format!(
        r#"(module
        (import "wapc" "__host_call"
          (func $call (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
        (import "wapc" "__host_response" (func $reply (param i32)))
        (import "wapc" "__host_response_len" (func $reply_length (result i32)))
        (import "wapc" "__host_error" (func $error (param i32)))
        (import "wapc" "__host_error_len" (func $error_length (result i32)))
        (import "wapc" "__guest_response" (func $answer (param i32 i32)))
        (import "wapc" "__guest_error" (func $fail (param i32 i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "{{\"valid\":true}}kubewarden")
        (data (i32.const 30) {namespace:?})
        (data (i32.const 50) {operation:?})
        (data (i32.const 100) {payload:?})
        (func (export "__guest_call") (param $name_length i32) (param i32) (result i32)
          ;; Only "validate" has 8 letters.
          (if (i32.ne (local.get $name_length) (i32.const 8))
            (then (call $answer (i32.const 0) (i32.const 14)) (return (i32.const 1))))
          (drop (call $call (i32.const 14) (i32.const 10) (i32.const 30) (i32.const {namespace_length})
            (i32.const 50) (i32.const {operation_length}) (i32.const 100) (i32.const {length})))
          (call $reply (i32.const 30000))
          (call $error (i32.const 30000))
          (call $fail (i32.const 30000) (i32.add (call $reply_length) (call $error_length)))
          (i32.const 0)))"#
    ));
    let rule =
        json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["*"]});
    let metadata = json!({"rules": [rule], "mutating": false, "hostCapabilities": declared});
    slicegate::engine::annotate(&module.unwrap(), metadata.as_object().unwrap().clone(), None)
        .unwrap()
}

pub fn message(user: &User, module: &[u8], flags: &[&str]) -> String {
    user.home.write("caller.wasm", module);
    user.home.write("pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a}}");
    let run =
        [&["run", "-ojson", "--plain-http", "--policy=caller.wasm", "pod.yaml"], flags].concat();
    let message = user.entries(&run)[0]["message"].take();
    message.as_str().unwrap().strip_prefix("policy caller failed: ").unwrap().into()
}

/// The reply to a call that is declared and turned on, or else the error.
pub fn ask(user: &User, capability: &str, payload: &Value) -> Result<Value, String> {
    let module = caller(capability, payload, &[capability]);
    let said = message(user, &module, &["--image-lookups", "--dns-lookups"]);
    said.parse().map_err(|_| said)
}
