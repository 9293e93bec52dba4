//! A host that keeps a module's reads, and can fail them or answer for a registry.

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use serde_json::{Value, json};
use slicegate::engine::{HostCall, HostCalls};
use slicegate_kit::context::{Get, MemoryContext};
use slicegate_kit::wire::EXTENDED_VALIDATE;
use slicegate_kit::{Context, Finding, Severity};
use wasm_tests::{builtin_module, untimed};

use crate::lab::Lab;

struct Host {
    lab: Lab,
    reads: Mutex<Vec<String>>,
}

/// The module's reply to Kubewarden's `validate`, and each read as `Kind/name`.
pub fn validate(lab: &Lab) -> (Value, Vec<String>) {
    call("validate", lab)
}

/// The whole texts of its findings of one severity.
pub fn findings(lab: &Lab, severity: Severity) -> Vec<String> {
    let findings = call(EXTENDED_VALIDATE, lab).0["findings"].take();
    let findings: Vec<Finding> = serde_json::from_value(findings).unwrap_or_default();
    findings.iter().filter(|finding| finding.severity == severity).map(Finding::text).collect()
}

fn call(operation: &'static str, lab: &Lab) -> (Value, Vec<String>) {
    let host = Arc::new(Host { lab: lab.clone(), reads: Mutex::default() });
    let payload = json!({"request": lab.request(), "settings": lab.settings}).to_string();
    let module = builtin_module("katib-sidecar");
    let reply = untimed(module.call(operation, payload.into(), host.clone())).unwrap();
    let reads = host.reads.lock().unwrap().clone();
    (serde_json::from_slice(&reply).unwrap(), reads)
}

impl HostCalls for Host {
    fn answer<'a>(&'a self, call: &'a HostCall) -> BoxFuture<'a, Result<Vec<u8>, String>> {
        let reply = match (call.namespace.as_str(), call.operation.as_str()) {
            ("kubernetes", "get_resource") => {
                self.get(serde_json::from_slice(&call.payload).unwrap())
            }
            ("oci", "v1/oci_manifest_config") => {
                self.image(serde_json::from_slice(&call.payload).unwrap())
            }
            other => panic!("the module called {other:?}"),
        };
        Box::pin(async { reply.map(|reply| reply.to_string().into()) })
    }
}

impl Host {
    fn get(&self, query: Get) -> Result<Value, String> {
        let Get { api_version, kind, name, .. } = &query;
        self.reads.lock().unwrap().push(format!("{kind}/{name}"));
        if self.lab.unreadable == Some(kind.as_str()) {
            return Err(format!("Callback evaluation failure: {}", self.lab.read_error));
        }
        let found = MemoryContext::new(self.lab.objects()).get(&query).unwrap();
        found.ok_or_else(|| format!("Cannot find {api_version}/{kind} named '{name}'"))
    }

    fn image(&self, image: String) -> Result<Value, String> {
        self.reads.lock().unwrap().push(format!("image/{image}"));
        let config = self.lab.image_config.as_ref().ok_or("manifest unknown")?;
        Ok(json!({"manifest": {}, "digest": "sha256:0", "config": {"config": config}}))
    }
}
