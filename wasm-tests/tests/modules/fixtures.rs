//! Objects to start from, and short ways to change and read them.

use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use slicegate_harness::ray::Group;
pub use wasm_tests::Edit;

pub const TOPOLOGY: &str = "/spec/nodeSelector/cloud.google.com~1gke-tpu-topology";
pub const ACCELERATOR: &str = "/spec/nodeSelector/cloud.google.com~1gke-tpu-accelerator";
pub const PART: &str = "/metadata/annotations/cloud.google.com~1gke-tpu-slice-topology";
pub const STATED_HOSTS: &str = "/metadata/annotations/slicegate.io~1hosts";

/// Group `tpu` of cluster `ray` in namespace `ml`.
pub fn group(hosts: usize) -> Group {
    Group::new("ml", hosts)
}

pub fn tpu_container(name: &str, chips: impl Into<Value>) -> Value {
    let chips = json!({"google.com/tpu": chips.into()});
    json!({"name": name, "image": "ray", "resources": {"limits": chips, "requests": chips}})
}

pub fn variables(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

/// A container's variables as `NAME=value`, in order; `NAME` alone where it has no plain value.
pub fn env_lines(pod: &Value, container: usize) -> Vec<String> {
    let list = pod["spec"]["containers"][container]["env"].as_array().into_iter().flatten();
    list.map(|variable| [&variable["name"], &variable["value"]].map(Value::as_str))
        .map(|parts| parts.into_iter().flatten().collect::<Vec<_>>().join("="))
        .collect()
}

pub fn job() -> Value {
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "train-workers-0", "labels": {"jobset.sigs.k8s.io/job-key": "k"}},
        "spec": {"template": {"spec": {
            "nodeSelector": {"cloud.google.com/gke-tpu-topology": "4x4"},
            "containers": [tpu_container("train", 4)],
        }}},
    })
}

pub fn runner(cases: u32) -> TestRunner {
    let seeded = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new(Config { max_shrink_iters: 200, ..seeded })
}
