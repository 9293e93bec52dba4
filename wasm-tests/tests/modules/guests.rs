//! Small modules written in the text format, to try the host with.

use std::sync::Arc;

use serde_json::{Value, json};
use slicegate::admission::{Policy, PolicyOptions};
use slicegate::context::FileContext;
use slicegate::engine::sections;
use wasm_tests::{engine, untimed};

/// `validate` runs the instructions in `body`, and then replies with `reply`. `data` lies at 4096.
pub struct Guest<'a> {
    pub body: &'a str,
    pub reply: &'a str,
    pub data: &'a str,
    pub metadata: Value,
}

impl Default for Guest<'_> {
    fn default() -> Self {
        let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["*"]});
        let pods = json!({"apiVersion": "v1", "kind": "Pod"});
        let metadata = json!({"rules": [rule], "mutating": true, "contextAwareResources": [pods]});
        Self { body: "", reply: r#"{"accepted":true}"#, data: "", metadata }
    }
}

impl Guest<'_> {
    pub fn wasm(&self) -> Vec<u8> {
        let Self { body, reply, data, .. } = self;
        let reply_length = reply.len();
        let text = format!(
            r#"(module
              (import "wapc" "__guest_request" (func $request (param i32 i32)))
              (import "wapc" "__guest_response" (func $respond (param i32 i32)))
              (import "wapc" "__guest_error" (func $fail (param i32 i32)))
              (import "wapc" "__host_call" (func $call (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
              (import "wapc" "__host_response" (func $reply (param i32)))
              (import "wapc" "__host_response_len" (func $reply_length (result i32)))
              (import "wapc" "__host_error" (func $error (param i32)))
              (import "wapc" "__host_error_len" (func $error_length (result i32)))
              (memory (export "memory") 2)
              (global $calls (mut i32) (i32.const 0))
              (data (i32.const 0) "{{\"valid\":true}}")
              (data (i32.const 64) {reply:?})
              (data (i32.const 4096) {data:?})
              (func $recurse (call $recurse))
              (func (export "__guest_call") (param $operation i32) (param i32) (result i32)
                (if (i32.ne (local.get $operation) (i32.const 8))
                  (then (call $respond (i32.const 0) (i32.const 14)) (return (i32.const 1))))
                {body}
                (call $respond (i32.const 64) (i32.const {reply_length}))
                (i32.const 1)))"#
        );
        let mut wasm = wat::parse_str(text).unwrap();
        sections::append(&mut wasm, sections::METADATA, self.metadata.to_string().as_bytes());
        wasm
    }

    pub fn policy(&self, options: PolicyOptions, context: FileContext) -> Policy {
        let module = engine().load(&self.wasm()).unwrap();
        untimed(Policy::new("guest", module, options, Arc::new(context))).unwrap()
    }

    pub fn plain_policy(&self) -> Policy {
        self.policy(PolicyOptions::default(), FileContext::default())
    }
}
