//! Manifests as JSON values.

use std::process::Command;

use serde_json::Value;

use crate::{Scratch, repository, run, tool};

/// The documents of a YAML stream, without the empty ones.
#[track_caller]
pub fn documents(yaml: &str) -> Vec<Value> {
    let all: Vec<Value> = serde_saphyr::from_multiple(yaml).expect("valid YAML");
    all.into_iter().filter(|document| !document.is_null()).collect()
}

/// What the Helm chart renders as release `slicegate`, with `values` over its defaults.
#[track_caller]
pub fn render_chart(namespace: &str, values: &Value) -> Vec<Value> {
    let scratch = Scratch::new();
    let mut helm = Command::new(tool("helm"));
    helm.args(["template", "slicegate"]).arg(repository().join("deploy/helm/slicegate"));
    helm.args(["--namespace", namespace, "--values"]);
    documents(&run(helm.arg(scratch.write("values.json", values.to_string()))))
}
